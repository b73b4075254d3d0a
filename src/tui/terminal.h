/* Sets up and restores the curses screen, defines its colours, and reads keys from it. */
#pragma once

#include <curses.h>
#include <time.h>

#include "tui/tty.h"
#include "util/error.h"
#include "util/string_buffer.h"

#define KEY_CONTROL(letter) ((letter)&0x1f)
enum { KEY_ESCAPE = 0x1b, KEY_RUBOUT = 0x7f };

static inline bool key_is_enter(int key)
{
    return key == '\r' || key == '\n' || key == KEY_ENTER;
}

enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_BADGE,
    STYLE_HEADING,
    STYLE_SORTED,
    STYLE_SELECTED,
    STYLE_CHART_TIME, /* each kind of value has the same colour in every chart */
    STYLE_CHART_RATIO,
    STYLE_CHART_EVENTS,
    STYLE_SELECTED_CHART,
    STYLE_ACCENT,
    STYLE_WARNING,
    STYLE_GUEST,  /* in the meters of the CPUs */
    STYLE_PART_1, /* the parts of a stacked bar */
    STYLE_PART_2,
    STYLE_PART_3,
    STYLE_PART_4,
    STYLE_PART_5,
    STYLE_USER_1, /* the frames of a flame graph, in several shades for each kind of code */
    STYLE_USER_2,
    STYLE_USER_3,
    STYLE_USER_4,
    STYLE_KERNEL_1,
    STYLE_KERNEL_2,
    STYLE_JIT_1,
    STYLE_JIT_2,
    STYLE_UNNAMED_1,
    STYLE_UNNAMED_2,
    STYLE_OUTER_FRAME,
    STYLE_MATCH,
    STYLE_LAYER_CPU, /* the layers of a stacked chart */
    STYLE_LAYER_USER,
    STYLE_LAYER_SYSTEM,
    STYLE_LAYER_IRQ,
    STYLE_LAYER_WAIT,
    STYLE_LAYER_THROTTLED,
    STYLE_LAYER_IO,
    STYLE_TWO_LAYERS, /* the first of those of style_of_layers */
    LAYER_STYLES = STYLE_TWO_LAYERS - STYLE_LAYER_CPU,
    STYLES = STYLE_TWO_LAYERS + LAYER_STYLES * LAYER_STYLES,
};

/* The colour of one layer on that of another. Only a terminal with a `palette` has these. */
static inline enum style style_of_layers(enum style front, enum style back)
{
    return STYLE_TWO_LAYERS + (front - STYLE_LAYER_CPU) * LAYER_STYLES + (back - STYLE_LAYER_CPU);
}

struct terminal {
    struct tty tty;
    SCREEN *screen;
    timer_t input_timer;
    bool ascii;
    bool color;
    bool palette; /* it has the 256 colours */
    attr_t styles[STYLES];
    struct buffer scratch;
};

/* Fails, and suggests -b, if TERM names no terminal that can show a dashboard. */
bool terminal_check(struct error *error);

bool terminal_open(struct terminal *terminal, bool ascii, bool color, bool mouse,
                   struct error *error);
void terminal_close(struct terminal *terminal);

/* Restores the terminal to how it was, until the next frame. */
void terminal_suspend(struct terminal *terminal);

/* Starts a blank frame. Returns false, and starts none, if the terminal is not ready for one. */
bool terminal_begin_frame(struct terminal *terminal);
void terminal_end_frame(struct terminal *terminal);

/* Adopts the window's present size, and makes the next frame repaint everything. */
void terminal_resize(void);

/*
 * Returns a byte, one of curses' KEY_ codes, or ERR if no input waits. It does not decode UTF-8,
 * because half a character would leave it waiting for the rest.
 */
int terminal_read_key(struct terminal *terminal);

/* Whether bytes wait on standard input. */
bool terminal_has_input(void);

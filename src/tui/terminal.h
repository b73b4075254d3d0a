/* The terminal: taking and restoring it, its colours, and drawing text on it. */
#pragma once

#include <curses.h>
#include <time.h>

#include "tui/tty.h"
#include "util/error.h"
#include "util/string_buffer.h"

enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_BADGE,
    STYLE_HEADING,
    STYLE_SORTED,
    STYLE_SELECTED,
    STYLE_CHART_TIME, /* a measure has the same colour in every chart */
    STYLE_CHART_PACE,
    STYLE_CHART_EVENTS,
    STYLE_SELECTED_CHART,
    STYLE_ACCENT,
    STYLE_WARNING,
    STYLES,
};

struct terminal {
    struct tty tty;
    SCREEN *screen;
    timer_t input_timer;
    bool ascii;
    attr_t styles[STYLES];
    struct buffer scratch;
};

/* Fails, with a pointer to -b, if TERM names no terminal that can show a dashboard. */
bool terminal_check(struct error *error);

bool terminal_open(struct terminal *terminal, bool ascii, bool color, bool mouse,
                   struct error *error);
void terminal_close(struct terminal *terminal);

/* Gives the terminal back as it was, until the next frame. */
void terminal_suspend(struct terminal *terminal);

/* Starts a blank frame. Returns false, and starts none, if the terminal is not ready for one. */
bool terminal_begin_frame(struct terminal *terminal);
void terminal_end_frame(struct terminal *terminal);

/* Takes on the window's present size. */
void terminal_resize(void);

/*
 * A byte or one of curses' KEY_ codes, or ERR if none waits. Not a character: half of one must not
 * leave this waiting for the rest.
 */
int terminal_read_key(struct terminal *terminal);

/* Whether bytes wait on standard input. */
bool terminal_has_input(void);

/* A place to draw at, which moves right with each text. Nothing is drawn at or past `end`. */
struct pen {
    struct terminal *terminal;
    int y;
    int x;
    int end;
};

/* A pen at the left of a line. */
struct pen pen_at(struct terminal *terminal, int y);

/* A part of the screen. It may be empty, or reach past the screen. */
struct box {
    int y;
    int x;
    int height;
    int width;
};

/* A pen for a line of a box. It draws nothing if the box has no such line. */
struct pen pen_in(struct terminal *terminal, struct box box, int line);

/* These take lines from the top of a box, or cells from its left, and give a box of those. */
struct box box_take_lines(struct box *box, int height);
struct box box_take_cells(struct box *box, int width);

/* Takes the next `width` cells from `pen`, and gives a pen for those. */
struct pen pen_take(struct pen *pen, int width);

/* `text` may be untrusted. */
void pen_write(struct pen *pen, enum style style, const char *text);
void pen_format(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3);

/* Draws at the right end, which then moves left. Returns false, and draws nothing, without room. */
bool pen_write_right(struct pen *pen, enum style style, const char *text);

/* Writes a glyph of one cell several times. */
void pen_repeat(struct pen *pen, enum style style, const char *glyph, int times);

/* Ends a title with a thin line. */
void pen_rule(struct pen *pen);

/* Colours all that is left, without moving. */
void pen_fill(const struct pen *pen, enum style style);

static inline int pen_room(const struct pen *pen)
{
    return pen->end - pen->x;
}

/* One of two spellings, for what the terminal can show. */
static inline const char *pen_glyph(const struct pen *pen, const char *unicode, const char *ascii)
{
    return pen->terminal->ascii ? ascii : unicode;
}

/* The dot between the items of a line. */
void pen_separate(struct pen *pen);

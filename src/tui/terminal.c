#include "tui/terminal.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/unicode.h"

/* Last, since it defines common words such as `lines` as macros. */
#include <term.h>

/* glibc documents this name, and does not define it. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { DEFAULT = -1, ESCAPE_DELAY_MS = 25 };

/* How long the rest of a mouse report may take to arrive. */
#define REPORT_PATIENCE (200 * MILLISECOND)

/*
 * The background is the user's, and may be dark or light. So text has only middle tones, and a
 * bar sets both of its colours. Of the 8 basic colours, only red and magenta can be read on both.
 * Nothing is told by colour alone.
 */
static const struct look {
    attr_t plain; /* without colours */
    attr_t with_color;
    short basic[2]; /* foreground and background, of 8 */
    short rich[2];  /* of 256 */
} looks[STYLES] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {DEFAULT, DEFAULT}},
    [STYLE_FAINT] = {A_DIM, A_NORMAL, {DEFAULT, DEFAULT}, {244, DEFAULT}},
    [STYLE_STRONG] = {A_BOLD, A_BOLD, {DEFAULT, DEFAULT}, {DEFAULT, DEFAULT}},
    [STYLE_BADGE] = {A_REVERSE | A_BOLD, A_BOLD, {COLOR_WHITE, COLOR_BLUE}, {231, 31}},
    [STYLE_HEADING] = {A_UNDERLINE, A_NORMAL, {COLOR_BLACK, COLOR_GREEN}, {253, 239}},
    [STYLE_SORTED] = {A_UNDERLINE | A_BOLD, A_BOLD, {COLOR_WHITE, COLOR_BLUE}, {231, 31}},
    [STYLE_SELECTED] = {A_REVERSE, A_NORMAL, {COLOR_BLACK, COLOR_CYAN}, {16, 152}},
    [STYLE_CHART_TIME] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {36, DEFAULT}},
    [STYLE_CHART_PACE] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {68, DEFAULT}},
    [STYLE_CHART_EVENTS] = {A_NORMAL, A_NORMAL, {COLOR_MAGENTA, DEFAULT}, {134, DEFAULT}},
    [STYLE_SELECTED_CHART] = {A_REVERSE, A_NORMAL, {COLOR_BLACK, COLOR_CYAN}, {29, 152}},
    [STYLE_ACCENT] = {A_BOLD, A_BOLD, {COLOR_MAGENTA, DEFAULT}, {32, DEFAULT}},
    [STYLE_WARNING] = {A_BOLD, A_NORMAL, {COLOR_RED, DEFAULT}, {166, DEFAULT}},
};

bool terminal_check(struct error *error)
{
    static const char advice[] = "set TERM, or use -b for text output";
    const char *name = getenv("TERM");
    int status;
    if (!name || !*name)
        return error_fail(error, "TERM is not set; %s", advice);
    if (setupterm(name, STDOUT_FILENO, &status) != OK)
        return error_fail(error, "the terminal type '%s' is unknown; %s", name, advice);
    bool addressable = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return addressable ||
           error_fail(error, "a '%s' terminal cannot move its cursor; %s", name, advice);
}

static void set_styles(struct terminal *terminal, bool color)
{
    color = color && has_colors() && start_color() == OK && use_default_colors() == OK;
    /* A direct-colour terminal takes numbers above 7 for RGB, so only 256 means the palette. */
    bool rich = COLORS == 256;
    for (int style = 0; style < STYLES; style++) {
        const struct look *look = &looks[style];
        const short *colors = rich ? look->rich : look->basic;
        bool colored = color && (colors[0] != DEFAULT || colors[1] != DEFAULT) &&
                       init_pair((short)style, colors[0], colors[1]) == OK;
        terminal->styles[style] = colored ? look->with_color | COLOR_PAIR(style) : look->plain;
    }
}

/* The fonts of the Linux console and of the DEC terminals lack the bars. */
static bool lacks_glyphs(void)
{
    return strncmp(termname(), "linux", strlen("linux")) == 0 ||
           strncmp(termname(), "vt", strlen("vt")) == 0;
}

/* Terminals disagree on these, and TERM often names another one than is in use. */
static void define_common_keys(void)
{
    static const struct {
        const char *sequence;
        int key;
    } keys[] = {{"\033[1~", KEY_HOME}, {"\033[H", KEY_HOME},   {"\033[4~", KEY_END},
                {"\033[F", KEY_END},   {"\033[11~", KEY_F(1)}, {"\033[12~", KEY_F(2)},
                {"\033[14~", KEY_F(4)}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (key_defined(keys[i].sequence) == 0)
            define_key(keys[i].sequence, keys[i].key);
}

static void interrupt_read(int signal)
{
    (void)signal;
}

/* A timer whose signal does nothing but end a read of this thread. */
static bool open_input_timer(timer_t *timer)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, .sigev_notify_thread_id = gettid()};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGURG);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = interrupt_read}, NULL);
    return timer_create(CLOCK_MONOTONIC, &event, timer) == 0;
}

bool terminal_open(struct terminal *terminal, bool ascii, bool color, bool mouse,
                   struct error *error)
{
    *terminal = (struct terminal){0};
    if (!tty_open(&terminal->tty))
        return error_system(error, "cannot set up the terminal");
    bool timed = open_input_timer(&terminal->input_timer);
    terminal->screen = timed ? newterm(NULL, terminal->tty.output, stdin) : NULL;
    if (!terminal->screen) {
        if (timed)
            timer_delete(terminal->input_timer);
        tty_close(&terminal->tty);
        return error_fail(error, "cannot set up the terminal; use -b for text output");
    }
    terminal->ascii = ascii || lacks_glyphs();
    cbreak();
    noecho();
    nonl();
    curs_set(0);
    keypad(stdscr, TRUE);
    define_common_keys();
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    typeahead(-1);
    if (mouse) {
        /* After an event that the mask leaves out, getch would wait for a key, despite nodelay. */
        mousemask(ALL_MOUSE_EVENTS | REPORT_MOUSE_POSITION, NULL);
        mouseinterval(0); /* or a press would wait to become a click */
    }
    set_styles(terminal, color);
    return true;
}

void terminal_close(struct terminal *terminal)
{
    terminal_suspend(terminal);
    delscreen(terminal->screen);
    timer_delete(terminal->input_timer);
    tty_close(&terminal->tty);
    buffer_free(&terminal->scratch);
}

void terminal_suspend(struct terminal *terminal)
{
    if (!terminal->tty.taken || !tty_is_foreground())
        return;
    tty_drain(&terminal->tty);
    endwin();
    tty_drain(&terminal->tty);
    tty_give_back(&terminal->tty);
}

/*
 * Curses writes to a file, so it cannot find the terminal's size. The refresh after an endwin sets
 * the scrolling region for the size that it was told, but does not bring back the keypad.
 */
static void resume(struct terminal *terminal)
{
    tty_take(&terminal->tty);
    if (!isendwin())
        endwin();
    terminal_resize();
    erase();
    refresh();
    keypad(stdscr, TRUE);
}

bool terminal_begin_frame(struct terminal *terminal)
{
    bool foreground = tty_is_foreground();
    if (foreground && !terminal->tty.taken)
        resume(terminal);
    terminal->tty.taken = foreground;
    if (!foreground || (terminal->tty.blocked && !tty_flush(&terminal->tty)))
        return false;
    erase();
    return true;
}

void terminal_end_frame(struct terminal *terminal)
{
    refresh();
    tty_flush(&terminal->tty);
}

void terminal_resize(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

/* A sequence that TERM does not describe is dropped whole, or its bytes would act as keys. */
static int read_known_key(void)
{
    enum { ESCAPE = 0x1b };
    int key = getch();
    while (key == ESCAPE) {
        int next = getch();
        if (next != '[' && next != 'O') {
            if (next != ERR)
                ungetch(next);
            break;
        }
        do
            key = getch();
        while (key >= ' ' && key < '@');
        key = key == ERR ? ERR : getch();
    }
    return key;
}

/* Once curses has seen the start of a mouse report, it blocks in read for the rest. */
int terminal_read_key(struct terminal *terminal)
{
    struct timespec patience = clock_timespec(REPORT_PATIENCE);
    int64_t began = clock_read(CLOCK_MONOTONIC);
    timer_settime(terminal->input_timer, 0, &(struct itimerspec){patience, patience}, NULL);
    int key = read_known_key();
    timer_settime(terminal->input_timer, 0, &(struct itimerspec){0}, NULL);
    if (key != KEY_MOUSE || clock_read(CLOCK_MONOTONIC) - began < REPORT_PATIENCE)
        return key;
    getmouse(&(MEVENT){0});
    return ERR;
}

bool terminal_has_input(void)
{
    int waiting = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

struct pen pen_at(struct terminal *terminal, int y)
{
    return (struct pen){terminal, y, 0, y >= 0 && y < LINES ? COLS : 0};
}

struct pen pen_in(struct terminal *terminal, struct box box, int line)
{
    struct pen pen = pen_at(terminal, line >= 0 && line < box.height ? box.y + line : -1);
    pen_take(&pen, box.x);
    return pen_take(&pen, box.width);
}

struct box box_take_lines(struct box *box, int height)
{
    struct box taken = *box;
    taken.height = MAX(MIN(height, box->height), 0);
    box->y += taken.height;
    box->height -= taken.height;
    return taken;
}

struct box box_take_cells(struct box *box, int width)
{
    struct box taken = *box;
    taken.width = MAX(MIN(width, box->width), 0);
    box->x += taken.width;
    box->width -= taken.width;
    return taken;
}

struct pen pen_take(struct pen *pen, int width)
{
    struct pen taken = *pen;
    taken.end = pen->x = MIN(pen->x + MAX(width, 0), pen->end);
    return taken;
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
    struct terminal *terminal = pen->terminal;
    buffer_truncate(&terminal->scratch, 0);
    int cells = unicode_fit(&terminal->scratch, text, pen_room(pen), terminal->ascii);
    if (cells == 0 || terminal->scratch.failed)
        return;
    attrset((int)terminal->styles[style]);
    /* Given bytes, curses would decode them again, slowly and one at a time. */
    move(pen->y, pen->x);
    for (const char *rest = terminal->scratch.data; *rest;) {
        wchar_t wide[128];
        int length = 0;
        while (*rest && length < (int)COUNT_OF(wide))
            wide[length++] = (wchar_t)unicode_next(&rest);
        addnwstr(wide, length);
    }
    pen->x += cells;
}

void pen_format(struct pen *pen, enum style style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_write(pen, style, text);
}

bool pen_write_right(struct pen *pen, enum style style, const char *text)
{
    int cells = unicode_width(text, pen->terminal->ascii);
    if (cells > pen_room(pen))
        return false;
    struct pen right = {pen->terminal, pen->y, pen->end - cells, pen->end};
    pen_write(&right, style, text);
    pen->end -= cells;
    return true;
}

void pen_repeat(struct pen *pen, enum style style, const char *glyph, int times)
{
    cchar_t cell;
    wchar_t wide[] = {(wchar_t)unicode_next(&glyph), 0};
    attr_t attributes = pen->terminal->styles[style];
    times = MIN(times, pen_room(pen));
    if (times <= 0)
        return;
    attrset((int)A_NORMAL);
    setcchar(&cell, wide, attributes & ~A_COLOR, (short)PAIR_NUMBER((int)attributes), NULL);
    mvhline_set(pen->y, pen->x, &cell, times);
    pen->x += times;
}

void pen_rule(struct pen *pen)
{
    pen_take(pen, 1);
    pen_repeat(pen, STYLE_FAINT, pen_glyph(pen, "─", "-"), pen_room(pen));
}

void pen_fill(const struct pen *pen, enum style style)
{
    attrset((int)A_NORMAL);
    if (pen_room(pen) > 0)
        mvhline(pen->y, pen->x, ' ' | pen->terminal->styles[style], pen_room(pen));
}

void pen_separate(struct pen *pen)
{
    pen_write(pen, STYLE_FAINT, pen_glyph(pen, " · ", " | "));
}

#include "tui/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/unicode.h"

/* Last, since it defines common words such as `lines` as macros. */
#include <term.h>

enum { DEFAULT = -1, ESCAPE_DELAY_MS = 25 };

/*
 * The background is the user's, and may be dark or light. So text has only middle tones, and a
 * bar sets both of its colours. Nothing is told by colour alone.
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
    [STYLE_CHART_TIME] = {A_NORMAL, A_NORMAL, {COLOR_GREEN, DEFAULT}, {36, DEFAULT}},
    [STYLE_CHART_PACE] = {A_NORMAL, A_NORMAL, {COLOR_CYAN, DEFAULT}, {68, DEFAULT}},
    [STYLE_CHART_EVENTS] = {A_NORMAL, A_NORMAL, {COLOR_MAGENTA, DEFAULT}, {134, DEFAULT}},
    [STYLE_SELECTED_CHART] = {A_REVERSE, A_NORMAL, {COLOR_BLACK, COLOR_CYAN}, {29, 152}},
    [STYLE_ACCENT] = {A_BOLD, A_BOLD, {COLOR_CYAN, DEFAULT}, {32, DEFAULT}},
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

bool terminal_open(struct terminal *terminal, bool ascii, bool color, bool mouse,
                   struct error *error)
{
    *terminal = (struct terminal){.screen = newterm(NULL, stdout, stdin)};
    if (!terminal->screen)
        return error_fail(error, "cannot set up the terminal; use -b for text output");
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
    endwin();
    delscreen(terminal->screen);
    buffer_free(&terminal->scratch);
}

void terminal_resize(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

/* A sequence that TERM does not describe is dropped whole, or its bytes would act as keys. */
int terminal_read_key(void)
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

bool terminal_input_ended(void)
{
    int waiting = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting == 0;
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

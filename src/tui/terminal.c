#include "tui/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/clock.h"

/* term.h comes last, since it defines common words such as `lines` as macros. */
#include <term.h>

/* glibc documents this name, and does not define it. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { DEFAULT = -1, ESCAPE_DELAY_MS = 25 };

/* How long the rest of a mouse report may take to arrive. */
#define MOUSE_REPORT_TIMEOUT (200 * MILLISECOND)

/*
 * The background is the user's, and may be dark or light. So text has only middle tones, and a
 * bar sets both of its colours. Of the 8 basic colours, only red and magenta can be read on both.
 * No information is given by colour alone.
 */
static const struct style_spec {
    attr_t plain; /* without colours */
    attr_t with_color;
    short basic[2];   /* foreground and background, of 8 */
    short palette[2]; /* of 256 */
} style_specs[STYLE_TWO_LAYERS] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {DEFAULT, DEFAULT}},
    [STYLE_FAINT] = {A_DIM, A_NORMAL, {DEFAULT, DEFAULT}, {244, DEFAULT}},
    [STYLE_STRONG] = {A_BOLD, A_BOLD, {DEFAULT, DEFAULT}, {DEFAULT, DEFAULT}},
    [STYLE_BADGE] = {A_REVERSE | A_BOLD, A_BOLD, {COLOR_WHITE, COLOR_BLUE}, {231, 31}},
    [STYLE_HEADING] = {A_UNDERLINE, A_NORMAL, {COLOR_BLACK, COLOR_GREEN}, {253, 239}},
    [STYLE_SORTED] = {A_UNDERLINE | A_BOLD, A_BOLD, {COLOR_WHITE, COLOR_BLUE}, {231, 31}},
    [STYLE_SELECTED] = {A_REVERSE, A_NORMAL, {COLOR_BLACK, COLOR_CYAN}, {16, 152}},
    [STYLE_CHART_TIME] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {36, DEFAULT}},
    [STYLE_CHART_RATIO] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {68, DEFAULT}},
    [STYLE_CHART_EVENTS] = {A_NORMAL, A_NORMAL, {COLOR_MAGENTA, DEFAULT}, {134, DEFAULT}},
    [STYLE_SELECTED_CHART] = {A_REVERSE, A_NORMAL, {COLOR_BLACK, COLOR_CYAN}, {29, 152}},
    [STYLE_ACCENT] = {A_BOLD, A_BOLD, {COLOR_MAGENTA, DEFAULT}, {32, DEFAULT}},
    [STYLE_WARNING] = {A_BOLD, A_NORMAL, {COLOR_RED, DEFAULT}, {166, DEFAULT}},
    [STYLE_GUEST] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {136, DEFAULT}},
    [STYLE_PART_1] = {A_NORMAL, A_NORMAL, {COLOR_WHITE, COLOR_MAGENTA}, {53, 183}},
    [STYLE_PART_2] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_YELLOW}, {58, 222}},
    [STYLE_PART_3] = {A_NORMAL, A_NORMAL, {COLOR_WHITE, COLOR_RED}, {52, 210}},
    [STYLE_PART_4] = {A_NORMAL, A_NORMAL, {COLOR_WHITE, COLOR_BLUE}, {18, 111}},
    [STYLE_PART_5] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_GREEN}, {22, 150}},
    [STYLE_USER_1] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_YELLOW}, {16, 215}},
    [STYLE_USER_2] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_YELLOW}, {16, 222}},
    [STYLE_USER_3] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_YELLOW}, {16, 209}},
    [STYLE_USER_4] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_YELLOW}, {16, 216}},
    [STYLE_KERNEL_1] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_CYAN}, {16, 117}},
    [STYLE_KERNEL_2] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_CYAN}, {16, 153}},
    [STYLE_JIT_1] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_GREEN}, {16, 114}},
    [STYLE_JIT_2] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_GREEN}, {16, 151}},
    [STYLE_UNNAMED_1] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_WHITE}, {16, 250}},
    [STYLE_UNNAMED_2] = {A_NORMAL, A_NORMAL, {COLOR_BLACK, COLOR_WHITE}, {16, 253}},
    [STYLE_OUTER_FRAME] = {A_DIM, A_NORMAL, {COLOR_WHITE, COLOR_BLACK}, {253, 239}},
    [STYLE_MATCH] = {A_BOLD | A_UNDERLINE, A_NORMAL, {COLOR_WHITE, COLOR_MAGENTA}, {231, 127}},
    [STYLE_LAYER_CPU] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {244, DEFAULT}},
    [STYLE_LAYER_USER] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {36, DEFAULT}},
    [STYLE_LAYER_SYSTEM] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {68, DEFAULT}},
    [STYLE_LAYER_IRQ] = {A_NORMAL, A_NORMAL, {COLOR_MAGENTA, DEFAULT}, {134, DEFAULT}},
    [STYLE_LAYER_WAIT] = {A_NORMAL, A_NORMAL, {DEFAULT, DEFAULT}, {178, DEFAULT}},
    [STYLE_LAYER_THROTTLED] = {A_NORMAL, A_NORMAL, {COLOR_RED, DEFAULT}, {161, DEFAULT}},
    [STYLE_LAYER_IO] = {A_NORMAL, A_NORMAL, {COLOR_MAGENTA, DEFAULT}, {94, DEFAULT}},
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
    terminal->color = color;
    /* A direct-colour terminal takes numbers above 7 for RGB, so only 256 means the palette. */
    bool palette = COLORS == 256;
    terminal->palette = color && palette;
    for (int style = 0; style < STYLE_TWO_LAYERS; style++) {
        const struct style_spec *spec = &style_specs[style];
        const short *colors = palette ? spec->palette : spec->basic;
        bool colored = color && (colors[0] != DEFAULT || colors[1] != DEFAULT) &&
                       init_pair((short)style, colors[0], colors[1]) == OK;
        terminal->styles[style] = colored ? spec->with_color | COLOR_PAIR(style) : spec->plain;
    }
    for (int i = 0; terminal->palette && i < LAYER_STYLES * LAYER_STYLES; i++) {
        enum style front = (enum style)(STYLE_LAYER_CPU + i / LAYER_STYLES);
        enum style back = (enum style)(STYLE_LAYER_CPU + i % LAYER_STYLES);
        enum style both = style_of_layers(front, back);
        init_pair((short)both, style_specs[front].palette[0], style_specs[back].palette[0]);
        terminal->styles[both] = COLOR_PAIR(both);
    }
}

/* The fonts of the Linux console and of the DEC terminals lack the bars. */
static bool lacks_glyphs(void)
{
    return strncmp(termname(), "linux", strlen("linux")) == 0 ||
           strncmp(termname(), "vt", strlen("vt")) == 0;
}

/* Terminals send different sequences for these keys, and TERM often names the wrong terminal. */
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

static void do_nothing(int signal)
{
    (void)signal;
}

/* Creates a timer whose signal does nothing but interrupt a read() in this thread. */
static bool open_input_timer(timer_t *timer)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, .sigev_notify_thread_id = gettid()};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGURG);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    return timer_create(CLOCK_MONOTONIC, &event, timer) == 0;
}

/*
 * Curses ignores SIGTSTP during each refresh, which discards a Ctrl-Z that the main loop has not
 * yet read from its signalfd. Curses leaves the signal alone if it has a handler at the start.
 */
static void keep_sigtstp_from_curses(void)
{
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = do_nothing}, NULL);
}

bool terminal_open(struct terminal *terminal, bool ascii, bool color, bool mouse,
                   struct error *error)
{
    *terminal = (struct terminal){0};
    if (!tty_open(&terminal->tty))
        return error_system(error, "cannot set up the terminal");
    keep_sigtstp_from_curses();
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
        mouseinterval(0); /* otherwise curses delays a press, to see if it becomes a click */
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
    if (!terminal->tty.modes_set || !tty_is_foreground())
        return;
    tty_drain(&terminal->tty);
    endwin();
    tty_drain(&terminal->tty);
    tty_restore_modes(&terminal->tty);
}

/*
 * Curses writes to a file, so it cannot find the terminal's size. The refresh after an endwin sets
 * the scrolling region for the size that curses was given, but does not restore keypad mode.
 */
static void resume(struct terminal *terminal)
{
    tty_set_modes(&terminal->tty);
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
    if (foreground && !terminal->tty.modes_set)
        resume(terminal);
    terminal->tty.modes_set = foreground;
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

/* A sequence that TERM does not describe is dropped whole, so its bytes do not act as keys. */
static int read_known_key(void)
{
    int key = getch();
    while (key == KEY_ESCAPE) {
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
    struct timespec limit = clock_timespec(MOUSE_REPORT_TIMEOUT);
    int64_t began = clock_read(CLOCK_MONOTONIC);
    timer_settime(terminal->input_timer, 0, &(struct itimerspec){limit, limit}, NULL);
    int key = read_known_key();
    timer_settime(terminal->input_timer, 0, &(struct itimerspec){0}, NULL);
    if (key != KEY_MOUSE || clock_read(CLOCK_MONOTONIC) - began < MOUSE_REPORT_TIMEOUT)
        return key;
    getmouse(&(MEVENT){0});
    return ERR;
}

bool terminal_has_input(void)
{
    int waiting = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

#include "tui/keys.h"

#include <limits.h>

#include "tui/actions.h"
#include "util/text.h"

enum { FAR = INT_MAX / 2 };

static void move_cursor(struct dashboard *dashboard, int key)
{
    int rows = 1;
    if (key == KEY_PPAGE || key == KEY_NPAGE)
        rows = MAX(dashboard->page - 1, 1);
    else if (key == KEY_HOME || key == KEY_END)
        rows = FAR;
    if (key == KEY_UP || key == 'k' || key == KEY_PPAGE || key == KEY_HOME)
        rows = -rows;
    if (dashboard->mode == MODE_HELP)
        dashboard->help_top = MAX(MIN(dashboard->help_top + rows, (int)FAR), 0);
    else if (shows_menu(dashboard))
        dashboard->menu_cursor = MAX(MIN(dashboard->menu_cursor + rows, (int)COLUMNS_MAX), 0);
    else
        selection_move(dashboard, rows);
}

static void toggle(struct dashboard *dashboard, int key)
{
    struct view_options *options = &dashboard->view->options;
    options->reverse ^= key == 'R';
    options->totals ^= key == 'S';
    options->cmdline ^= key == 'c';
    options->idle ^= key == 'i';
    if (key == 'i' && options->idle && dashboard->recorded && !dashboard->recorded->idle)
        dashboard_say(dashboard, "Idle tasks were not recorded. That takes -i from the start.");
}

static void regroup(struct dashboard *dashboard, int key)
{
    struct view *view = dashboard->view;
    trail_return_to(dashboard, 0);
    enum grouping old = view->options.grouping;
    enum grouping next = (old + 1) % (dashboard->live->run->per_cpu ? GROUPINGS : GROUP_CPU);
    if (key != 'g')
        next = key == 'H' && old != GROUP_THREAD ? GROUP_THREAD : GROUP_PROCESS;
    view->options.tree = key != 'g' && key != 'H' && !view->options.tree;
    view->options.grouping = next;
    if (!grouping_is_tasks(old) || !grouping_is_tasks(next))
        selection_set(dashboard, NULL);
    view_mend_sort(view);
}

static void step_screen(struct dashboard *dashboard, int key)
{
    struct view *view = dashboard->view;
    size_t step = key == '\t' ? 1 : view->screen_count - 1;
    view_show_screen(view, (view->screen + step) % view->screen_count);
    const struct screen *screen = &view->screens[view->screen];
    if (dashboard->depth > 0)
        text_format(dashboard->message, sizeof dashboard->message, "Screen: %s%s%s", screen->name,
                    screen->lacks[0] ? ". Not counted here: " : "", screen->lacks);
}

static void adjust_pane(struct dashboard *dashboard, int key)
{
    if (dashboard->depth == 0)
        trail_open_selected(dashboard, key);
    if (key == 'z')
        dashboard->zoomed_out = !dashboard->zoomed_out;
    else
        dashboard->tab = (enum tab)(key - '1');
}

static void enter_mode(struct dashboard *dashboard, int key)
{
    dashboard->typed[0] = '\0';
    dashboard->help_top = 0;
    if (key == 'd' && dashboard->recorded)
        dashboard_say(dashboard,
                      "The interval is the recorder's, and cannot be changed from here.");
    else if (key == 'd')
        dashboard->mode = MODE_INTERVAL;
    else if (key == 'T' || key == 'b')
        dashboard->mode = MODE_TIME;
    else
        dashboard->mode = key == '/' || key == '\\' || key == KEY_F(4) ? MODE_FILTER : MODE_HELP;
}

static void go_back(struct dashboard *dashboard, int key)
{
    (void)key;
    char *filter = dashboard->view->options.filter;
    if (*filter)
        *filter = '\0';
    else if (dashboard->depth > 0)
        trail_return_to(dashboard, dashboard->depth - 1);
    else
        selection_set(dashboard, NULL);
}

static void repaint(struct dashboard *dashboard, int key)
{
    (void)dashboard;
    (void)key;
    terminal_resize();
}

static void quit(struct dashboard *dashboard, int key)
{
    (void)key;
    dashboard->quit = true;
}

static void save(struct dashboard *dashboard, int key)
{
    (void)key;
    dashboard->save = true;
}

static bool can_go_live(const struct dashboard *dashboard)
{
    return shows_past(dashboard) && !replays_file(dashboard);
}

static bool counts_here(const struct dashboard *dashboard)
{
    return !dashboard->recorded;
}

static bool is_live(const struct dashboard *dashboard)
{
    return !replays_file(dashboard);
}

static bool is_playing(const struct dashboard *dashboard)
{
    return replays_file(dashboard) && dashboard->player.playing;
}

static bool is_halted(const struct dashboard *dashboard)
{
    return replays_file(dashboard) && !dashboard->player.playing;
}

static bool counts_misses(const struct dashboard *dashboard)
{
    return dashboard->depth == 0 && run_can_count(dashboard->live->run, "cache_misses");
}

static bool counts_cycles(const struct dashboard *dashboard)
{
    return dashboard->depth == 0 && run_can_count(dashboard->live->run, "cycles");
}

static bool is_open(const struct dashboard *dashboard)
{
    return dashboard->depth > 0;
}

static bool is_closed(const struct dashboard *dashboard)
{
    return dashboard->depth == 0;
}

static bool is_tree(const struct dashboard *dashboard)
{
    return dashboard->view->options.tree;
}

static bool has_spikes(const struct dashboard *dashboard)
{
    return timeline_next_spike(&dashboard->timeline, 0, true) != 0;
}

/* clang-format off */
static const struct action actions[] = {
    {.help = "Moving"},
    {{'h', '?', KEY_F(1)}, enter_mode, "h ? F1", "This help", {"?", "Help", 1, NULL}},
    {{KEY_UP, KEY_DOWN, 'k', 'j'}, move_cursor, "Up Down k j", .help = "Select a row; the selection follows its task"},
    {{KEY_PPAGE, KEY_NPAGE, KEY_HOME, KEY_END}, move_cursor, "PgUp PgDn Home End", .help = "Move by a page, or to either end"},
    {{'/', '\\', KEY_F(4)}, enter_mode, "/ \\ F4", "Filter as you type: a b, a|b, !a, pid: user: cgroup:", {"/", "Filter", 5, NULL}},
    {{ESCAPE}, go_back, "Esc", "Clear the filter, or go back, or clear the selection", {"Esc", "Back", 2, is_open}},
    {.help = "Opening a row"},
    {{'\r', '\n', KEY_ENTER}, trail_open_selected, "Enter", "Open the row: its charts, and its processes or threads", {"Enter", "Open", 3, NULL}},
    {{'1', '2', '3'}, adjust_pane, "1 2 3", .help = "Its charts, its details and counts, its suspects"},
    {{'s'}, trail_show_suspects, "s", "Who got busier when it slowed down; again to open the first of those", {"s", "Suspects", 9, NULL}},
    {{'z'}, adjust_pane, "z", "Fit the whole history in the charts", {"z", "Zoom", 8, is_open}},
    {.help = "Time"},
    {{'[', ']'}, travel_step, "[ ]", "One interval back or forward; counting goes on", {"[ ]", "Rewind", 4, NULL}},
    {{'{', '}'}, travel_step, "{ }", .help = "One minute back or forward"},
    {{'p', 'n'}, travel_to_spike, "p n", "To the previous or next spike on the timeline", {"p", "Spike", 7, has_spikes}},
    {{'L'}, travel_step, "L", "Back to the present, or to the end of a recording", {"L", "Live", 2, can_go_live}},
    {{' '}, travel_pause, "Space", "Pause the view, or go back to the present; in a replay, play", {"Space", "Pause", 14, is_live}},
    {{' '}, travel_pause, .bar = {"Space", "Pause", 2, is_playing}},
    {{' '}, travel_pause, .bar = {"Space", "Play", 2, is_halted}},
    {{'.', ','}, player_change_speed, ", .", "Play a recording slower or faster", {", .", "Speed", 4, replays_file}},
    {{'T', 'b'}, enter_mode, "T b", "Go to a time, such as 04:00:30 or -5m", {"T", "Time", 4, replays_file}},
    {{'w'}, save, "w", "Save the history as a recording", {"w", "Save", 20, NULL}},
    {{'S'}, toggle, "S", "Show totals since the start", {"S", "Totals", 16, NULL}},
    {{'d'}, enter_mode, "d", "Change the interval", {"d", "Interval", 22, counts_here}},
    {.help = "The table"},
    {{'o', KEY_F(6)}, menu_open, "o F6", "Choose the sort column; or click on its heading", {"o", "Sort", 6, is_closed}},
    {{'<', '>', KEY_LEFT, KEY_RIGHT}, sorting_step, "< > Left Right", .help = "Sort by the previous or next column"},
    {{'M'}, sorting_by_letter, "M", "Sort by cache misses; again to reverse", {"M", "Misses", 12, counts_misses}},
    {{'I'}, sorting_by_letter, "I", "Sort by IPC, lowest first; again to reverse", {"I", "IPC", 13, counts_cycles}},
    {{'P'}, sorting_by_letter, "P", .help = "Sort by CPU; again to reverse"},
    {{'R'}, toggle, "R", "Reverse the order", {"R", "Reverse", 21, NULL}},
    {{'\t', KEY_BTAB}, step_screen, "Tab Shift-Tab", "The next or previous screen of columns", {"Tab", "Screen", 8, is_closed}},
    {{'f', KEY_F(2)}, menu_open, "f F2", "Choose the columns", {"f", "Columns", 15, NULL}},
    {{'g'}, regroup, "g", "Group by process, thread, command, user, cgroup, CPU", {"g", "Group", 10, is_closed}},
    {{'H'}, regroup, "H", "Show threads", {"H", "Threads", 17, is_closed}},
    {{'t', KEY_F(5)}, regroup, "t F5", "Show a tree, in which a row is the sum of its subtree", {"t", "Tree", 11, is_closed}},
    {{'-', '+', '='}, selection_fold, "- +", "Fold or unfold a subtree", {"- +", "Fold", 8, is_tree}},
    {{'c'}, toggle, "c", "Show whole command lines", {"c", "Cmdline", 19, NULL}},
    {{'i'}, toggle, "i", "Show tasks that did not run; the history has none", {"i", "Idle", 18, NULL}},
    {{CONTROL('L')}, repaint, "Ctrl-L", .help = "Repaint the screen"},
    {{'q', KEY_F(10)}, quit, "q F10", "Quit", {"q", "Quit", 0, NULL}},
};
/* clang-format on */

const struct action *keys_action(size_t index)
{
    return index < COUNT_OF(actions) ? &actions[index] : NULL;
}

static const struct action *find_action(int key)
{
    for (size_t i = 0; key != 0 && i < COUNT_OF(actions); i++)
        for (size_t j = 0; j < ACTION_KEYS_MAX; j++)
            if (actions[i].keys[j] == key)
                return &actions[i];
    return NULL;
}

/* Returns false if the key is one of the list's after all. */
static bool handle_mode(struct dashboard *dashboard, int key, bool moves)
{
    if (shows_prompt(dashboard))
        return prompt_handle(dashboard, key);
    if (dashboard->mode == MODE_TABLE || moves || key == KEY_F(10))
        return false;
    if (shows_menu(dashboard) && (key_is_enter(key) || key == ' '))
        menu_choose(dashboard);
    else
        dashboard->mode = MODE_TABLE;
    return true;
}

void keys_handle(struct dashboard *dashboard, int key)
{
    const struct action *action = find_action(key);
    if (key == KEY_RESIZE)
        return;
    dashboard->message[0] = '\0';
    bool moves = action && action->run == move_cursor;
    /* Steps in time need no rows, so a key that is held down costs one query for each frame. */
    if (dashboard->stale && !(action && action->run == travel_step))
        selection_refresh(dashboard);
    if (handle_mode(dashboard, key, moves))
        moves = false;
    else if (action)
        action->run(dashboard, key);
    dashboard->stale |= !moves;
}

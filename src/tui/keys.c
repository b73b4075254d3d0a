#include "tui/keys.h"

#include "tui/views/tabs/tab_list.h"
#include "tui/widgets/button.h"

/* The keys of the tabs follow from tab_number.h. One row of the list stands for all of them. */
enum { FIRST_TAB_KEY = '1' };

/* What must hold for a key to be in the key bar. */
enum condition {
    ALWAYS,
    IF_CLOSED,
    IF_CAN_GO_BACK,
    IF_TABLE,
    IF_COUNTS,
    IF_CHARTS,
    IF_MAIN_TABLE,
    IF_CAN_OPEN,
    IF_PROFILE,
    IF_ON_REQUEST,
    IF_FUNCTIONS,
    IF_FLAME,
    IF_CAN_ZOOM,
    IF_MATCHES,
    IF_TREE,
    IF_MISSES,
    IF_CYCLES,
    IF_SPIKES,
    IF_COUNTING,
    IF_LIVE,
    IF_REWOUND,
    IF_REPLAY,
    IF_PLAYING,
    IF_PAUSED,
};

struct action {
    int keys[4];
    void (*run)(struct dashboard *dashboard, int key); /* NULL if the views handle the keys */
    const char *names;                                 /* of the keys; NULL for a heading */
    const char *help; /* NULL if the row only adds a label to the key bar */

    /* A narrow key bar drops the highest rank first. A click on the label presses keys[0]. */
    struct {
        const char *name;
        const char *label;
        int rank;
        enum condition when;
    } bar;
};

static void move_cursor(struct dashboard *dashboard, int key)
{
    struct tui_view *view = view_stack_scrollable(&dashboard->stack);
    int rows = 1;
    if (key == KEY_PPAGE || key == KEY_NPAGE)
        rows = MAX(dashboard->stack.page - 1, 1);
    else if (key == KEY_HOME || key == KEY_END)
        rows = ROWS_TO_END;
    bool up = key == KEY_UP || key == 'k' || key == KEY_PPAGE || key == KEY_HOME;
    view->ops->move_by(view, up ? -rows : rows);
}

static void toggle(struct dashboard *dashboard, int key)
{
    struct context *context = &dashboard->context;
    struct view_options *options = &context->settings->options;
    options->reverse ^= key == 'R';
    options->totals ^= key == 'S';
    options->cmdline ^= key == 'c';
    options->idle ^= key == 'i';
    if (key == 'i' && options->idle && context->recorded && !context->recorded->idle)
        context_say(context, "Idle tasks were not recorded. To see them, record with -i.");
}

static enum grouping next_grouping(enum grouping grouping, const struct context *context)
{
    const struct snapshot *shown = ring_at(&context_model(context)->ring, 0);
    bool has_profile = context->settings->options.profile ||
                       (shown && profile_covers(shown->profile, NULL, GROUP_PROCESS, false));
    do
        grouping = (grouping + 1) % GROUPINGS;
    while ((grouping_is_cpus(grouping) && !context_run(context)->per_cpu) ||
           (grouping_is_functions(grouping) && !has_profile));
    return grouping;
}

static void regroup(struct dashboard *dashboard, int key)
{
    struct view_options *options = &dashboard->context.settings->options;
    open_row_return_to(&dashboard->row, 0);
    enum grouping old = options->grouping;
    if (key == 'g')
        options->grouping = next_grouping(old, &dashboard->context);
    else
        options->grouping = key == 'H' && old != GROUP_THREAD ? GROUP_THREAD : GROUP_PROCESS;
    options->tree = key != 'g' && key != 'H' && !options->tree;
    if (!grouping_is_tasks(old) || !grouping_is_tasks(options->grouping))
        table_view_select(&dashboard->table, NULL);
    view_reset_invalid_sort(dashboard->context.settings);
}

static void step_screen(struct dashboard *dashboard, int key)
{
    struct context *context = &dashboard->context;
    struct view *settings = context->settings;
    size_t step = key == '\t' ? 1 : settings->screen_count - 1;
    view_note_changes(settings);
    view_show_screen(settings, (settings->screen + step) % settings->screen_count);
    const struct screen *screen = &settings->screens[settings->screen];
    /* An open row hides the header, which would name the screen. */
    if (dashboard->row.depth > 0)
        text_format(context->message, sizeof context->message, "Screen: %s%s%s", screen->name,
                    screen->uncountable[0] ? ". Not counted here: " : "", screen->uncountable);
}

static void sort(struct dashboard *dashboard, int key)
{
    const char *name = key == 'P' ? "cpu_percent" : key == 'M' ? "cache_misses_per_sec" : "ipc";
    table_view_sort_by(&dashboard->table, view_gauge(dashboard->context.settings, name));
}

static void step_sort(struct dashboard *dashboard, int key)
{
    table_view_sort_by_neighbour(&dashboard->table, key == '<' || key == KEY_LEFT);
}

static void fold(struct dashboard *dashboard, int key)
{
    table_view_fold(&dashboard->table, key == '-');
}

/* Each of these keys first opens the selected row, if none is open. */
static void use_row(struct dashboard *dashboard, int key)
{
    struct open_row *row = &dashboard->row;
    if (key == 's' && row->search.length > 0 && row_view_shows_tab(row, TAB_SUSPECTS)) {
        open_row_enter_suspect(row, 0);
        return;
    }
    int tab = key == 's' ? TAB_SUSPECTS : key - FIRST_TAB_KEY;
    bool of_all = row->depth == 0 && grouping_is_functions(dashboard->context.result.grouping);
    if (of_all && !key_is_enter(key) && !tab_shows_profile(tab)) {
        context_say(&dashboard->context, "A function has only callers, callees and lines: Enter.");
        return;
    }
    if (key_is_enter(key) || (row->depth == 0 && !of_all))
        open_row_enter_selected(row);
    if (key == 'z')
        row->zoomed_out = !row->zoomed_out;
    else if (!key_is_enter(key) && (row->depth > 0 || of_all))
        open_row_show_tab(row, tab);
}

static void use_profile(struct dashboard *dashboard, int key)
{
    static const int64_t spans[] = {0, PROFILE_SPAN_DEFAULT, 30 * SECOND, 5 * MINUTE};
    struct context *context = &dashboard->context;
    if (key == 'e') {
        open_row_sample_next_event(&dashboard->row);
    } else if (key == 'N' && view_stack_top(&dashboard->stack) == &dashboard->flame.view) {
        flame_view_next_match(&dashboard->flame);
    } else if (key == 'a' && grouping_is_functions(context->result.grouping)) {
        size_t next = 0;
        while (next < COUNT_OF(spans) && spans[next] <= context->profile_span)
            next++;
        if (!context->settings->options.totals)
            context->profile_span = spans[next % COUNT_OF(spans)];
        context->settings->options.totals = false;
    }
}

static void open_popup(struct dashboard *dashboard, int key)
{
    if (key == 'h' || key == '?' || key == KEY_F(1))
        help_view_open(&dashboard->help);
    else
        menu_view_open(&dashboard->menu, key == 'o' || key == KEY_F(6));
}

static void open_prompt(struct dashboard *dashboard, int key)
{
    bool filters = key != 'd' && key != 'T' && key != 'b';
    if (filters)
        open_row_return_to_function(&dashboard->row, 0);
    if (key != 'd')
        prompt_view_open(&dashboard->prompt, filters ? PROMPT_FILTER : PROMPT_TIME);
    else if (!dashboard->context.recorded)
        prompt_view_open(&dashboard->prompt, PROMPT_INTERVAL);
    else
        context_say(&dashboard->context,
                    "The interval is the recorder's, and cannot be changed from here.");
}

static void step_time(struct dashboard *dashboard, int key)
{
    struct context *context = &dashboard->context;
    if (key == 'L')
        time_cursor_go_to_end(&context->time);
    else if (!time_cursor_step(&context->time, key == ']' || key == '}', key == '{' || key == '}'))
        context_say(context, context->time.window ? "The recording begins here."
                                                  : "The history begins here.");
}

static void go_to_spike(struct dashboard *dashboard, int key)
{
    struct context *context = &dashboard->context;
    if (!timeline_bar_go_to_spike(&dashboard->timeline, key == 'n'))
        text_format(context->message, sizeof context->message, "No %s spike%s.",
                    key == 'n' ? "later" : "earlier",
                    timeline_bar_is_reading(&dashboard->timeline) ? " in what is read so far" : "");
}

static void play(struct dashboard *dashboard, int key)
{
    struct context *context = &dashboard->context;
    if (key == ' ')
        time_cursor_toggle_pause(&context->time);
    else if (context->time.window)
        time_cursor_change_speed(&context->time, key == '.' ? 1 : -1);
    else
        context_say(context, "The speed can be changed only in the replay of a file.");
}

static void request(struct dashboard *dashboard, int key)
{
    if (key == KEY_CONTROL('L'))
        terminal_resize();
    else if (key == 'w')
        dashboard->save = true;
    else if (key == 'W')
        dashboard->save_view = true;
    else
        dashboard->quit = true;
}

/* clang-format off */
static const struct action actions[] = {
    {.help = "Moving"},
    {{'h', '?', KEY_F(1)}, open_popup, "h ? F1", "Show this help", {"?", "Help", 1, ALWAYS}},
    {{KEY_UP, KEY_DOWN, 'k', 'j'}, move_cursor, "Up Down k j", .help = "Select a row; it stays selected when the order changes"},
    {{KEY_PPAGE, KEY_NPAGE, KEY_HOME, KEY_END}, move_cursor, "PgUp PgDn Home End", .help = "Move by a page, or to the first or last row"},
    {{'/', '\\', KEY_F(4)}, open_prompt, "/ \\ F4", "Filter the rows as you type. \"a b\" needs both words, \"a|b\" either, and \"!a\" excludes a. A word can start with pid:, user:, program:, container:, cgroup: or bottleneck:, and for functions with object:. cpu>5 or rss>=1G compares a column, and re:^kworker is a regular expression", {"/", "Filter", 5, IF_TABLE}},
    {{'/'}, open_prompt, .bar = {"/", "Search", 3, IF_FLAME}},
    {{KEY_ESCAPE}, NULL, "Esc", "Clear the filter, close the open row, or unselect the row", {"Esc", "Back", 2, IF_CAN_GO_BACK}},
    {.help = "Opening a row"},
    {{'\r', '\n', KEY_ENTER}, use_row, "Enter", "Open the row to see its charts, processes or threads", {"Enter", "Open", 3, IF_CAN_OPEN}},
    {{'\r'}, use_row, .bar = {"Enter", "Zoom", 3, IF_CAN_ZOOM}},
    {{FIRST_TAB_KEY}, .run = use_row},
    {{'s'}, use_row, "s", "Show why the row slowed down, and who took its CPU. Press s again to open the first suspect", {"s", "Suspects", 9, IF_COUNTS}},
    {{'z'}, use_row, "z", "Zoom the charts out to the whole history, or back in", {"z", "Zoom", 8, IF_CHARTS}},
    {.help = "Profiles"},
    {{FIRST_TAB_KEY + TAB_FUNCTIONS}, use_row, .bar = {"4", "Functions", 10, IF_MAIN_TABLE}},
    {{FIRST_TAB_KEY + TAB_FLAME}, use_row, .bar = {"5", "Flame", 6, IF_FUNCTIONS}},
    {{KEY_DOWN}, move_cursor, "Arrows", "In the flame graph, select the caller, a callee, or the frame to the left or right", {"Arrows", "Select", 6, IF_FLAME}},
    {{'N'}, use_profile, "N", "In the flame graph, select the next frame that matches the search", {"N", "Next", 3, IF_MATCHES}},
    {{'e'}, use_profile, "e", "Sample the next event. At first it is the one behind the sort column", {"e", "Event", 5, IF_ON_REQUEST}},
    {{'a'}, use_profile, "a", "Add up the samples of 5 seconds, 30 seconds, 5 minutes or one interval", {"a", "Span", 5, IF_PROFILE}},
    {.help = "Time"},
    {{'[', ']'}, step_time, "[ ]", "Go one interval back or forward, while counting continues", {"[ ]", "Rewind", 4, ALWAYS}},
    {{'{', '}'}, step_time, "{ }", .help = "Go one minute back or forward"},
    {{'p', 'n'}, go_to_spike, "p n", "Go to the previous or next spike on the timeline", {"p", "Spike", 7, IF_SPIKES}},
    {{'L'}, step_time, "L", "Return to the present, or go to the end of a recording", {"L", "Live", 2, IF_REWOUND}},
    {{' '}, play, "Space", "Pause or resume the display, or the replay of a recording", {"Space", "Pause", 14, IF_LIVE}},
    {{' '}, play, .bar = {"Space", "Pause", 2, IF_PLAYING}},
    {{' '}, play, .bar = {"Space", "Play", 2, IF_PAUSED}},
    {{'.', ','}, play, ", .", "Play a recording slower or faster", {", .", "Speed", 4, IF_REPLAY}},
    {{'T', 'b'}, open_prompt, "T b", "Go to a time, such as 04:00:30, or -5m for 5 minutes back", {"T", "Time", 4, IF_REPLAY}},
    {{'w'}, request, "w", "Save the history to a file that pmctop can replay", {"w", "Save", 20, ALWAYS}},
    {{'S'}, toggle, "S", "Switch between rates and totals since the start", {"S", "Totals", 16, ALWAYS}},
    {{'d'}, open_prompt, "d", "Change the interval between updates", {"d", "Interval", 22, IF_COUNTING}},
    {.help = "The table"},
    {{'o', KEY_F(6)}, open_popup, "o F6", "Choose the sort column from a menu", {"o", "Sort", 6, IF_CLOSED}},
    {{'<', '>', KEY_LEFT, KEY_RIGHT}, step_sort, "< > Left Right", .help = "Sort by the previous or next column"},
    {{'M'}, sort, "M", "Sort by cache misses; press again to reverse the order", {"M", "Misses", 12, IF_MISSES}},
    {{'I'}, sort, "I", "Sort by instructions per cycle (IPC), lowest first; press again to reverse the order", {"I", "IPC", 13, IF_CYCLES}},
    {{'P'}, sort, "P", .help = "Sort by CPU use; press again to reverse the order"},
    {{'R'}, toggle, "R", "Reverse the sort order", {"R", "Reverse", 21, IF_TABLE}},
    {{'\t', KEY_BTAB}, step_screen, "Tab Shift-Tab", "Show the next or previous screen (a set of columns)", {"Tab", "Screen", 8, IF_CLOSED}},
    {{'f', KEY_F(2)}, open_popup, "f F2", "Choose which columns to show", {"f", "Columns", 15, IF_TABLE}},
    {{'g'}, regroup, "g", "Change the grouping: by process, thread, user, and so on", {"g", "Group", 10, IF_CLOSED}},
    {{'H'}, regroup, "H", "Switch between processes and threads", {"H", "Threads", 17, IF_CLOSED}},
    {{'t', KEY_F(5)}, regroup, "t F5", "Show the process tree; each row includes its descendants", {"t", "Tree", 11, IF_CLOSED}},
    {{'-', '+', '='}, fold, "- +", "In the tree, hide or show the selected row's descendants", {"- +", "Fold", 8, IF_TREE}},
    {{'c'}, toggle, "c", "Switch between names and whole command lines", {"c", "Cmdline", 19, IF_COUNTS}},
    {{'i'}, toggle, "i", "Show or hide idle tasks. The history does not keep idle tasks, so they are missing when you rewind", {"i", "Idle", 18, IF_COUNTS}},
    {{'W'}, request, "W", "Save the view for the next start: the screen, each screen's columns and order, the grouping, the filter and the interval", {"W", "Keep view", 23, IF_CLOSED}},
    {{KEY_CONTROL('L')}, request, "Ctrl-L", .help = "Redraw the screen"},
    {{'q', KEY_F(10)}, request, "q F10", "Quit", {"q", "Quit", 0, ALWAYS}},
};
/* clang-format on */

/* Returns an action that does nothing if the key is not in the list. */
static const struct action *find_action(int key)
{
    static const struct action none;
    if (key > FIRST_TAB_KEY && key < FIRST_TAB_KEY + TABS)
        key = FIRST_TAB_KEY;
    for (size_t i = 0; key != 0 && i < COUNT_OF(actions); i++)
        for (size_t j = 0; j < COUNT_OF(actions[i].keys); j++)
            if (actions[i].keys[j] == key)
                return &actions[i];
    return &none;
}

bool keys_steps_in_time(int key)
{
    return find_action(key)->run == step_time;
}

bool keys_handle(struct dashboard *dashboard, int key)
{
    const struct action *action = find_action(key);
    bool moves = action->run == move_cursor;
    /* The help and the menus take any key that they are offered, so F10 and moves bypass them. */
    bool skips_views =
        key == KEY_F(10) || (moves && view_stack_top(&dashboard->stack)->ops->move_by);
    if (!skips_views && view_stack_key(&dashboard->stack, key))
        return true;
    if (action->run)
        action->run(dashboard, key);
    return !moves;
}

void keys_list(key_help_taker *take, void *context)
{
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++) {
        for (int tab = 0; action->keys[0] == FIRST_TAB_KEY && tab < TABS; tab++)
            take(context, (char[]){(char)(FIRST_TAB_KEY + tab), '\0'}, tab_at(tab)->help);
        if (action->help)
            take(context, action->names ? action->names : "", action->help);
    }
}

void keys_draw_bar(const struct dashboard *dashboard, struct pen pen)
{
    const struct context *context = &dashboard->context;
    const struct time_cursor *time = &context->time;
    const struct tui_view *top = view_stack_top(&dashboard->stack);
    bool closed = top == &dashboard->table.view;
    bool table = closed || top == &dashboard->row.view;
    bool flame = top == &dashboard->flame.view;
    bool zooms = flame && flame_view_can_zoom(&dashboard->flame);
    bool profile = grouping_is_functions(context->result.grouping);
    const bool holds[] = {
        [ALWAYS] = true,
        [IF_CLOSED] = closed,
        [IF_CAN_GO_BACK] = !closed,
        [IF_TABLE] = table,
        [IF_COUNTS] = !profile,
        [IF_CHARTS] = !profile && !closed,
        [IF_MAIN_TABLE] = !profile && closed,
        [IF_CAN_OPEN] = !zooms,
        [IF_PROFILE] = profile,
        [IF_ON_REQUEST] = profile && !context->recorded && !context->settings->options.profile,
        [IF_FUNCTIONS] = profile && closed,
        [IF_FLAME] = flame,
        [IF_CAN_ZOOM] = zooms,
        [IF_MATCHES] = flame && dashboard->flame.graph.matched.count > 0,
        [IF_TREE] = context->settings->options.tree,
        [IF_MISSES] = !profile && closed && run_can_count(context_run(context), "cache_misses"),
        [IF_CYCLES] = !profile && closed && run_can_count(context_run(context), "cycles"),
        [IF_SPIKES] = timeline_bar_has_spikes(&dashboard->timeline),
        [IF_COUNTING] = !context->recorded,
        [IF_LIVE] = !time->window,
        [IF_REWOUND] = !time->window && time_cursor_in_past(time),
        [IF_REPLAY] = time->window != NULL,
        [IF_PLAYING] = time->window && time->playing,
        [IF_PAUSED] = time->window && !time->playing,
    };
    const struct action *const end = actions + COUNT_OF(actions);
    int widths[32] = {0}; /* of the buttons of each rank */
    for (const struct action *action = actions; action < end; action++)
        if (action->bar.name && holds[action->bar.when])
            widths[action->bar.rank] += button_width(action->bar.name, action->bar.label);
    int ranks = 1;
    int spare = pen_width(&pen) + BUTTON_GAP - widths[0];
    while (ranks < (int)COUNT_OF(widths) && widths[ranks] <= spare)
        spare -= widths[ranks++];
    for (const struct action *action = actions; action < end; action++)
        if (action->bar.name && holds[action->bar.when] && action->bar.rank < ranks)
            button_draw(context, &pen, action->bar.name, action->bar.label, action->keys[0]);
}

#include "column/view.h"

#include <string.h>

#include "util/text.h"

/* The keys of JSON and CSV: those of the two usual screens, so that every machine has the same. */
static const char data_columns[] =
    "cpu,ipc,cache_misses,mpki,miss_percent,wait,page_faults,context_switches,cpu_migrations";

const char *view_gauge_name(size_t index)
{
    static const char *const names[] = {
        "cpu_percent",          "ipc",          "cache_misses_per_sec", "mpki",
        "instructions_per_sec", "wait_percent", "page_faults_per_sec",  "context_switches_per_sec"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static bool replaces_screen(const struct view_options *options)
{
    return options->columns && options->columns[0] != '+';
}

static uint64_t events_of(const struct view *view, const struct screen *screen)
{
    uint64_t events = 0;
    for (size_t i = 0; i < screen->length; i++)
        events |= view->offered.items[screen->picks[i].index].metric.events;
    return events;
}

/* The columns that the user named: with --columns, with -e, and with --sort. */
static bool add_requested(struct view *view, const struct offering *offering)
{
    const struct view_options *options = &view->options;
    bool replaces = replaces_screen(options);
    struct screen *own = &view->screens[0];
    struct screen *requested = &view->requested;
    *own = *requested = (struct screen){"custom", "The columns of --columns", .sort = -1};
    if (options->columns &&
        !screen_add(replaces ? own : requested, offering, options->columns + !replaces))
        return error_context(offering->error, "--columns");
    if (replaces && own->length == 0)
        return error_usage(offering->error, "--columns: the list is empty");
    view->screen_count = replaces;
    for (size_t i = 1; i <= options->user_events; i++) {
        /* With its ending, so that an event that was named like a column is not taken for that. */
        char name[SPEC_SIZE];
        text_format(name, sizeof name, "%s_per_sec", offering->glossary->events->events[i].name);
        if (!screen_add(requested, offering, name))
            return false;
    }
    if (options->sort && (requested->sort = offering_add(offering, options->sort)) < 0)
        return error_context(offering->error, "--sort");
    if (options->sort && view->offered.items[requested->sort].kind == COLUMN_HISTORY)
        return error_usage(offering->error, "--sort: the history is a picture of the sort column; "
                                            "name a number or a text");
    if (options->sort &&
        !screen_add(requested, offering, view->offered.items[requested->sort].name))
        return false;
    view->named_events = events_of(view, own) | events_of(view, requested);
    return !replaces || screen_identify(own, offering, "pid,tid,processes", "command");
}

/* Hardware counters where the machine has them, else the scheduler's. */
static const struct section *first_screen(const struct view *view, const struct offering *offering)
{
    const struct config *config = offering->glossary->config;
    const char *name = view->options.screen;
    if (!name)
        name = section_text(config_find(config, SECTION_SETTINGS, ""), CONFIG_SCREEN);
    if (!name)
        name = offering_add_countable(offering, "ipc") >= 0 ? "overview" : "scheduler";
    return glossary_screen(offering->glossary, name, offering->error);
}

static bool add_text_screen(struct view *view, const struct offering *offering,
                            const struct section *first)
{
    struct screen *screen = &view->screens[view->screen_count++];
    if (view->medium == MEDIUM_TABLE || view->options.screen)
        return screen_make(screen, offering, first,
                           view->medium == MEDIUM_TABLE ? SCREEN_FOR_TABLE : SCREEN_FOR_DATA);
    const char *usual = view->options.usual_columns;
    return screen_add(screen, offering, usual ? usual : data_columns) &&
           (view->options.grouping != GROUP_CPU || screen_add(screen, offering, "cpi"));
}

/* Its menus have every column whose events are there anyway, and the user's own formulas. */
static void offer_the_rest(struct view *view, const struct offering *offering)
{
    struct event_set *events = offering->glossary->events;
    const struct section *formula;
    for (size_t i = 0; column_builtin(i); i++)
        offering_add(offering, column_builtin(i)->name);
    for (size_t i = 0; (formula = config_at(offering->glossary->config, SECTION_FORMULA, i)); i++)
        offering_add_countable(offering, formula->name);
    for (size_t i = 0; i < events->length; i++) {
        struct column column;
        glossary_event_column(offering->glossary, i, &column);
        columns_insert(&view->offered, &column, PLACE_AT_END);
    }
    for (size_t i = 0; i < view->offered.length; i++)
        view->offered.items[i].hidden = column_unsuited(&view->offered.items[i]);
}

static bool add_steady_events(struct view *view, const struct offering *offering)
{
    struct screen steady = {0};
    if (!screen_add(&steady, offering,
                    "ipc,instructions,wait,page_faults,context_switches,cpu_migrations"))
        return false;
    view->steady_events = events_of(view, &steady);
    return true;
}

static bool add_dashboard_screens(struct view *view, const struct offering *offering,
                                  const struct section *first)
{
    const struct section *section;
    if (!screen_add(&(struct screen){0}, offering, data_columns) ||
        !add_steady_events(view, offering))
        return false;
    /* The first comes first for the limits too. */
    if (!screen_make(&(struct screen){0}, offering, first, SCREEN_FOR_DASHBOARD))
        return false;
    for (size_t i = 0; (section = config_at(offering->glossary->config, SECTION_SCREEN, i)); i++) {
        if (section == first && !replaces_screen(&view->options))
            view->screen = view->screen_count;
        if (!screen_make(&view->screens[view->screen_count++], offering, section,
                         SCREEN_FOR_DASHBOARD))
            return false;
    }
    offer_the_rest(view, offering);
    return true;
}

bool view_init(struct view *view, const struct view_options *options, enum medium medium,
               const struct glossary *glossary, struct error *error)
{
    struct offering offering = {glossary, &view->offered, error};
    view->options = *options;
    view->medium = medium;
    view->offered.length = view->screen = view->steady_events = 0;
    if (!glossary_find(glossary, "cpu_percent", &view->cpu, error) ||
        !add_requested(view, &offering))
        return false;
    const struct section *first = first_screen(view, &offering);
    if (!first || (medium == MEDIUM_DASHBOARD
                       ? !add_dashboard_screens(view, &offering, first)
                       : !replaces_screen(options) && !add_text_screen(view, &offering, first)))
        return false;
    /* Whatever a table shows, its notices say why the usual events are missing. */
    if (medium == MEDIUM_TABLE && !replaces_screen(options) && !options->screen &&
        !screen_add(&(struct screen){0}, &offering, data_columns))
        return false;
    if (options->records && !add_steady_events(view, &offering))
        return false;

    struct screen *screen = &view->screens[view->screen];
    bool usual = replaces_screen(options) || (medium == MEDIUM_DATA && !options->screen);
    if (usual && !options->sort)
        screen->sort = offering_add_countable(&offering, "cache_misses");
    bool summary = medium == MEDIUM_TABLE && options->totals && !replaces_screen(options);
    struct column time;
    glossary_event_column(glossary, EVENT_TASK_CLOCK, &time);
    view_show_screen(view, view->screen);
    if (summary) {
        columns_remove(&view->columns, "history");
        columns_insert(&view->columns, &time, PLACE_WITH_NUMBERS);
    }
    view->options.reverse = options->reverse;
    if (options->sort)
        view->sort = view->offered.items[view->requested.sort];
    return true;
}

static void show_picks(struct view *view, const struct screen *screen, enum placement placement)
{
    for (const struct pick *pick = screen->picks; pick < screen->picks + screen->length; pick++) {
        struct column column = view->offered.items[pick->index];
        column.extra = pick->extra;
        column.hidden = pick->hidden;
        columns_insert(&view->columns, &column, placement);
    }
}

void view_show_screen(struct view *view, size_t index)
{
    const struct screen *screen = &view->screens[index];
    view->screen = index;
    view->columns.length = 0;
    show_picks(view, screen, PLACE_AT_END);
    show_picks(view, &view->requested, PLACE_WITH_NUMBERS);
    bool sorts = screen->sort >= 0 &&
                 column_suits(&view->offered.items[screen->sort], view->options.grouping);
    view->sort = sorts ? view->offered.items[screen->sort] : view->cpu;
    view->options.reverse = false;
}

static uint64_t events_shown(const struct view *view)
{
    return EVENT_BIT(EVENT_TASK_CLOCK) | view->steady_events | columns_events(&view->columns) |
           view->sort.metric.events;
}

struct detail view_detail(const struct view *view)
{
    bool browsed = view->medium == MEDIUM_DASHBOARD || view->options.records;
    bool memory = browsed || view->sort.kind == COLUMN_MEMORY;
    for (size_t i = 0; i < view->columns.length; i++)
        memory |= view->columns.items[i].kind == COLUMN_MEMORY;
    return (struct detail){
        .events = events_shown(view),
        .threads = view->options.grouping == GROUP_THREAD,
        .idle = view->options.idle,
        .memory = memory,
        .cgroups = view->options.grouping == GROUP_CGROUP || view->options.records,
        .swap = columns_find(&view->columns, "swap") >= 0 || strcmp(view->sort.name, "swap") == 0,
        .cpus = browsed,
    };
}

bool view_counts(const struct view *view, const struct column *column, const struct run *run)
{
    return !column_missing_event(column, run) && !(column->metric.events & ~events_shown(view));
}

struct query view_query(const struct view *view)
{
    const struct view_options *options = &view->options;
    struct query query = {
        .grouping = options->grouping,
        .tree = options->tree,
        .idle = options->idle,
        .totals = options->totals,
        .order = column_order(&view->sort, options->reverse, options->min_cpu),
        .limit = options->limit,
    };
    text_copy(query.filter, sizeof query.filter, options->filter);
    return query;
}

const struct column *view_gauge(const struct view *view, const char *name)
{
    return &view->offered.items[columns_find(&view->offered, name)];
}

bool view_is_sorted_by(const struct view *view, const struct column *column)
{
    return strcmp(view->sort.name, column->name) == 0;
}

void view_sort_by(struct view *view, const struct column *column)
{
    view->options.reverse = view_is_sorted_by(view, column) && !view->options.reverse;
    view->sort = *column;
}

bool view_mend_sort(struct view *view)
{
    if (column_suits(&view->sort, view->options.grouping))
        return false;
    view_sort_by(view, &view->cpu);
    return true;
}

const char *view_command(const struct view *view, const struct task *task)
{
    return view->options.cmdline && *task->cmdline ? task->cmdline : task->name;
}

const struct column *view_history_column(const struct view *view)
{
    return view->sort.kind == COLUMN_METRIC ? &view->sort : &view->cpu;
}

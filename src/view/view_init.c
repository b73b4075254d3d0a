/* From the options as typed to a view's screens, and the events that those need. */
#include "util/text.h"
#include "view/view.h"

/* The keys of JSON and CSV: those of the two usual screens, so that every machine has the same. */
static const char data_columns[] =
    "cpu,ipc,cache_misses,mpki,miss_percent,wait,page_faults,context_switches,cpu_migrations";

static bool replaces_screen(const struct view_options *options)
{
    return options->columns && options->columns[0] != '+';
}

static struct event_mask events_of(const struct view *view, const struct screen *screen)
{
    struct event_mask events = {0};
    for (size_t i = 0; i < screen->length; i++)
        events = event_mask_or(events, view->offered.items[screen->picks[i].index].metric.events);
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
        text_format(name, sizeof name, "%s" RATE_ENDING,
                    offering->registry->events->events[i].name);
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
    view->named_events = event_mask_or(events_of(view, own), events_of(view, requested));
    return !replaces || screen_identify(own, offering, "pid,tid,processes", "command");
}

/* Hardware counters where the machine has them, else the scheduler's. */
static const struct section *first_screen(const struct view *view, const struct offering *offering)
{
    const struct config *config = offering->registry->config;
    const char *name = view->options.screen;
    if (!name)
        name = section_text(config_find(config, SECTION_SETTINGS, ""), CONFIG_SCREEN);
    if (!name)
        name = offering_add_countable(offering, "ipc") >= 0 ? "overview" : "scheduler";
    return registry_screen(offering->registry, name, offering->error);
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
    struct event_set *events = offering->registry->events;
    const struct section *formula;
    for (size_t i = 0; column_builtin(i); i++)
        offering_add(offering, column_builtin(i)->name);
    for (size_t i = 0; (formula = config_at(offering->registry->config, SECTION_FORMULA, i)); i++)
        offering_add_countable(offering, formula->name);
    for (size_t i = 0; i < events->length; i++) {
        struct column column;
        registry_event_column(offering->registry, i, &column);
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
    for (size_t i = 0; (section = config_at(offering->registry->config, SECTION_SCREEN, i)); i++) {
        if (section == first && !replaces_screen(&view->options))
            view->screen = view->screen_count;
        if (!screen_make(&view->screens[view->screen_count++], offering, section,
                         SCREEN_FOR_DASHBOARD))
            return false;
    }
    offer_the_rest(view, offering);
    return true;
}

static bool add_screens(struct view *view, const struct offering *offering)
{
    const struct section *first = first_screen(view, offering);
    if (!first)
        return false;
    if (view->medium == MEDIUM_DASHBOARD)
        return add_dashboard_screens(view, offering, first);
    if (replaces_screen(&view->options))
        return true;
    if (!add_text_screen(view, offering, first))
        return false;
    /* Whatever a table shows, its notices say why the usual events are missing. */
    return view->medium != MEDIUM_TABLE || view->options.screen ||
           screen_add(&(struct screen){0}, offering, data_columns);
}

/* The history says nothing of totals, and the time that each row took says much. */
static void adapt_to_summary(struct view *view, const struct column_registry *registry)
{
    struct column time;
    registry_event_column(registry, EVENT_TASK_CLOCK, &time);
    columns_remove(&view->columns, "history");
    columns_insert(&view->columns, &time, PLACE_WITH_NUMBERS);
}

bool view_init(struct view *view, const struct view_options *options, enum medium medium,
               const struct column_registry *registry, struct error *error)
{
    struct offering offering = {registry, &view->offered, error};
    view->options = *options;
    view->medium = medium;
    view->offered.length = view->screen = 0;
    view->steady_events = (struct event_mask){0};
    if (!registry_find(registry, "cpu_percent", &view->cpu, error) ||
        !add_requested(view, &offering) || !add_screens(view, &offering) ||
        (options->records && !add_steady_events(view, &offering)))
        return false;

    bool usual = replaces_screen(options) || (medium == MEDIUM_DATA && !options->screen);
    if (usual && !options->sort)
        view->screens[view->screen].sort = offering_add_countable(&offering, "cache_misses");
    view_show_screen(view, view->screen);
    if (medium == MEDIUM_TABLE && options->totals && !replaces_screen(options))
        adapt_to_summary(view, registry);
    view->options.reverse = options->reverse;
    if (options->sort)
        view->sort = view->offered.items[view->requested.sort];
    return true;
}

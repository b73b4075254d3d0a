/* Builds a view's screens from the command line's options, and adds the events that they need. */
#include <string.h>

#include "data/time_parts.h"
#include "util/text.h"
#include "view/function_columns.h"
#include "view/saved_view.h"

/* JSON and CSV have the columns of both default screens, so every machine has the same keys. */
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
        events =
            event_mask_or(events, view->available.items[screen->columns[i].index].metric.events);
    return events;
}

/* Adds the columns that the user named with --columns, with -e, and with --sort. */
static bool add_requested(struct view *view, const struct screen_builder *builder)
{
    const struct view_options *options = &view->options;
    bool replaces = replaces_screen(options);
    struct screen *custom = &view->screens[0];
    struct screen *requested = &view->requested;
    *custom = *requested = (struct screen){SCREEN_CUSTOM, "The columns of --columns", .sort = -1};
    if (options->columns &&
        !screen_add(replaces ? custom : requested, builder, options->columns + !replaces))
        return error_context(builder->error, "--columns");
    if (replaces && custom->length == 0)
        return error_usage(builder->error, "--columns: the list is empty");
    view->screen_count = replaces;
    for (size_t i = 1; i <= options->user_events; i++) {
        /* The suffix keeps an event that is named like a column from being taken for the column. */
        char name[SPEC_SIZE];
        text_format(name, sizeof name, "%s" RATE_SUFFIX, builder->registry->events->events[i].name);
        if (!screen_add(requested, builder, name))
            return false;
    }
    if (options->sort && (requested->sort = screen_builder_add(builder, options->sort)) < 0)
        return error_context(builder->error, "--sort");
    if (options->sort && view->available.items[requested->sort].kind == COLUMN_HISTORY)
        return error_usage(builder->error,
                           "--sort: history is only a picture of the sort column; choose another");
    if (options->sort &&
        !screen_add(requested, builder, view->available.items[requested->sort].name))
        return false;
    view->named_events = event_mask_or(events_of(view, custom), events_of(view, requested));
    view->names_program = columns_find(&view->available, "program") >= 0;
    return !replaces || screen_add_identity(custom, builder, view->medium, "pid,tid,processes", "");
}

/* The default screen shows hardware counters if the machine has them, else scheduler counts. */
static const struct section *first_screen(const struct view *view,
                                          const struct screen_builder *builder)
{
    const struct config *config = builder->registry->config;
    const char *name = view->options.screen;
    if (!name)
        name = section_text(config_find(config, SECTION_SETTINGS, ""), CONFIG_SCREEN);
    if (!name)
        name = screen_builder_add_countable(builder, "ipc") >= 0 ? "overview" : "scheduler";
    return registry_screen(builder->registry, name, builder->error);
}

static bool add_batch_screen(struct view *view, const struct screen_builder *builder,
                             const struct section *first)
{
    struct screen *screen = &view->screens[view->screen_count++];
    if (view->medium == MEDIUM_TABLE || view->options.screen)
        return screen_make(screen, builder, first, view->medium);
    const char *usual = view->options.default_columns;
    return screen_add(screen, builder, usual ? usual : data_columns) &&
           (!grouping_is_cpus(view->options.grouping) || screen_add(screen, builder, "cpi"));
}

/* The dashboard's menus list the built-in columns, the countable formulas and the events. */
static void add_menu_columns(struct view *view, const struct screen_builder *builder)
{
    struct event_set *events = builder->registry->events;
    const struct section *formula;
    for (size_t i = 0; column_builtin(i); i++)
        screen_builder_add_countable(builder, column_builtin(i)->name);
    for (size_t i = 0; (formula = config_at(builder->registry->config, SECTION_FORMULA, i)); i++)
        screen_builder_add_countable(builder, formula->name);
    for (size_t i = 0; i < events->length; i++) {
        struct column column;
        registry_event_column(builder->registry, i, &column);
        columns_insert(&view->available, &column, PLACE_AT_END);
    }
    for (size_t i = 0; i < view->available.length; i++)
        view->available.items[i].hidden = column_unsuited(&view->available.items[i]);
}

/* These make way for the user's own events, if there are too many. */
static struct event_mask add_time_parts(const struct screen_builder *builder, bool with_interrupts)
{
    struct event_mask added = {0};
    size_t index;
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        if ((part != PART_IRQ || with_interrupts) &&
            event_set_require(builder->registry->events, time_part_event(part), &index,
                              builder->error) == LOOKUP_FOUND)
            event_mask_add(&added, index);
    return added;
}

static bool add_always_counted(struct view *view, const struct screen_builder *builder)
{
    struct screen screen = {0};
    if (!screen_add(&screen, builder,
                    "ipc,instructions,wait,page_faults,context_switches,cpu_migrations"))
        return false;
    view->always_counted = event_mask_or(events_of(view, &screen), add_time_parts(builder, false));
    return true;
}

static bool add_dashboard_screens(struct view *view, const struct screen_builder *builder,
                                  const struct section *first)
{
    const struct section *section;
    if (!screen_add(&(struct screen){0}, builder, data_columns) ||
        !add_always_counted(view, builder))
        return false;
    /* The first screen is built before the others, so that it gets its events if a limit is hit. */
    if (!screen_make(&(struct screen){0}, builder, first, MEDIUM_DASHBOARD))
        return false;
    for (size_t i = 0; (section = config_at(builder->registry->config, SECTION_SCREEN, i)); i++) {
        if (section == first && !replaces_screen(&view->options))
            view->screen = view->screen_count;
        if (!screen_make(&view->screens[view->screen_count++], builder, section, MEDIUM_DASHBOARD))
            return false;
    }
    add_menu_columns(view, builder);
    return true;
}

static bool add_screens(struct view *view, const struct screen_builder *builder)
{
    const struct section *first = first_screen(view, builder);
    if (!first)
        return false;
    if (view->medium == MEDIUM_DASHBOARD)
        return add_dashboard_screens(view, builder, first);
    if (replaces_screen(&view->options))
        return true;
    if (!add_batch_screen(view, builder, first))
        return false;
    /* A table's notices say why the default events are missing, so those events are added too. */
    return view->medium != MEDIUM_TABLE || view->options.screen ||
           screen_add(&(struct screen){0}, builder, data_columns);
}

/* A summary has no history to draw, and shows each row's CPU time instead. */
static void adapt_to_summary(struct view *view, const struct column_registry *registry)
{
    struct column time;
    registry_event_column(registry, EVENT_TASK_CLOCK, &time);
    columns_remove(&view->columns, "history");
    columns_insert(&view->columns, &time, PLACE_WITH_NUMBERS);
}

bool view_find_profile_event(const struct view_options *options, struct event_set *events,
                             size_t *index, struct error *error)
{
    const char *spec = options->profile_event;
    *index = PROFILE_EVENT_DEFAULT;
    /* Between slashes, commas separate the terms of one event. */
    if (spec && strchr(spec, ',') && !strchr(spec, '/'))
        return error_usage(error, "--profile-event takes one event, not a list");
    return !spec || event_set_add(events, spec, index, error) ||
           error_context(error, "--profile-event");
}

static bool init_counts(struct view *view, const struct view_options *options, enum medium medium,
                        const struct column_registry *registry, struct error *error)
{
    struct screen_builder builder = {registry, &view->available, error};
    view->options = *options;
    view->medium = medium;
    view->available.length = view->screen = 0;
    view->always_counted = (struct event_mask){0};
    if (!registry_find(registry, "cpu_percent", &view->cpu, error) ||
        !add_requested(view, &builder) || !add_screens(view, &builder) ||
        (options->is_recorded && !add_always_counted(view, &builder)))
        return false;
    if (options->finds_causes) {
        screen_builder_add_countable(&builder, "wait");
        screen_builder_add_countable(&builder, "ipc");
        add_time_parts(&builder, true);
    }
    if (!view_find_profile_event(options, registry->events, &view->profile_event, error))
        return false;

    bool usual = replaces_screen(options) || (medium == MEDIUM_DATA && !options->screen);
    if (usual && !options->sort)
        view->screens[view->screen].sort = screen_builder_add_countable(&builder, "cache_misses");
    if (options->saved && medium == MEDIUM_DASHBOARD)
        saved_view_give_changes(options->saved, view);
    view_show_screen(view, view->screen);
    if (medium == MEDIUM_TABLE && options->totals && !replaces_screen(options))
        adapt_to_summary(view, registry);
    view->options.reverse = options->reverse || (view->options.reverse && !options->sort);
    if (options->sort)
        view->sort = view->available.items[view->requested.sort];
    return true;
}

/* With -g function, --columns and --sort are about functions, and the screens stay as they are. */
bool view_init(struct view *view, const struct view_options *options, enum medium medium,
               const struct column_registry *registry, struct error *error)
{
    bool functions = grouping_is_functions(options->grouping);
    struct view_options of_counts = *options;
    struct column sort;
    if (functions)
        of_counts.columns = of_counts.sort = NULL;
    if (!function_columns_choose(&view->function_columns, &sort,
                                 functions ? options->columns : NULL,
                                 functions ? options->sort : NULL, error) ||
        !init_counts(view, &of_counts, medium, registry, error))
        return false;
    if (functions)
        view->sort = sort;
    if (medium == MEDIUM_TABLE && options->totals && !replaces_screen(options))
        columns_remove(&view->function_columns, "history");
    view_add_filter_columns(view, registry);
    struct filter_needs filter = view_filter_needs(view);
    view->named_events = event_mask_or(view->named_events, filter.events);
    return error_pass(error, &filter.fault) || error_context(error, "--filter");
}

#include "view/view.h"

#include <string.h>

#include "util/text.h"
#include "view/function_columns.h"

const char *view_gauge_name(size_t index)
{
    static const char *const names[] = {
        "cpu_percent",          "ipc",          "cache_misses_per_sec", "mpki",
        "instructions_per_sec", "wait_percent", "page_faults_per_sec",  "context_switches_per_sec"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static void show_columns(struct view *view, const struct screen *screen, enum placement placement)
{
    for (const struct screen_column *item = screen->columns;
         item < screen->columns + screen->length; item++) {
        struct column column = view->available.items[item->index];
        column.extra = item->extra;
        column.hidden = item->hidden;
        columns_insert(&view->columns, &column, placement);
    }
}

static const struct column *fallback_sort(const struct view *view)
{
    return grouping_is_functions(view->options.grouping) ? function_column_default_sort()
                                                         : &view->cpu;
}

static void apply_changes(struct view *view, const struct screen_changes *changes)
{
    struct columns *columns = &view->columns;
    const struct column *available = view->available.items;
    const struct added_column *end = changes->added + changes->added_count;
    for (const struct added_column *added = changes->added; added < end; added++)
        columns_remove(columns, available[added->index].name);
    for (size_t i = 0; i < view->available.length; i++)
        if (changes->removed[i] && columns->length + changes->added_count > 1)
            columns_remove(columns, available[i].name);
    for (const struct added_column *added = changes->added; added < end; added++) {
        columns_pick(columns, &available[added->index]);
        columns_move(columns, available[added->index].name, added->position);
    }
}

void view_show_screen(struct view *view, size_t index)
{
    const struct screen *screen = &view->screens[index];
    const struct screen_changes *changes = &screen->changes;
    view->screen = index;
    view->columns.length = 0;
    show_columns(view, screen, PLACE_AT_END);
    apply_changes(view, changes);
    if (!changes->was_shown)
        show_columns(view, &view->requested, PLACE_WITH_NUMBERS);
    int sort = changes->has_sort ? changes->sort : screen->sort;
    bool sorts = sort >= 0 && column_suits(&view->available.items[sort], view->options.grouping);
    view->sort = sorts ? view->available.items[sort] : *fallback_sort(view);
    view->options.reverse = sorts && changes->reverse;
}

static bool is_as_listed(const struct view *view, const struct column *column)
{
    const struct screen *screen = &view->screens[view->screen];
    for (const struct screen_column *item = screen->columns;
         item < screen->columns + screen->length; item++)
        if (strcmp(view->available.items[item->index].name, column->name) == 0)
            return item->extra == column->extra && item->hidden == column->hidden &&
                   view->available.items[item->index].importance == column->importance;
    return false;
}

void view_note_changes(struct view *view)
{
    struct screen *screen = &view->screens[view->screen];
    struct screen_changes *changes = &screen->changes;
    changes->was_shown = true;
    changes->added_count = 0;
    for (size_t i = 0; i < screen->length; i++) {
        size_t index = screen->columns[i].index;
        changes->removed[index] =
            columns_find(&view->columns, view->available.items[index].name) < 0;
    }
    for (const struct column *column = view->columns.items;
         column < view->columns.items + view->columns.length; column++) {
        int index = columns_find(&view->available, column->name);
        if (index >= 0 && !is_as_listed(view, column))
            changes->added[changes->added_count++] =
                (struct added_column){(uint8_t)index, (uint8_t)(column - view->columns.items)};
    }
    if (view->sort.of_functions)
        return;
    changes->sort = columns_find(&view->available, view->sort.name);
    changes->has_sort = changes->sort >= 0;
    changes->reverse = view->options.reverse;
}

const struct columns *view_columns(const struct view *view)
{
    return grouping_is_functions(view->options.grouping) ? &view->function_columns : &view->columns;
}

struct columns *view_edit_columns(struct view *view)
{
    return grouping_is_functions(view->options.grouping) ? &view->function_columns : &view->columns;
}

const struct column *view_offered_column(const struct view *view, size_t index)
{
    if (grouping_is_functions(view->options.grouping))
        return function_column_at(index);
    return index < view->available.length ? &view->available.items[index] : NULL;
}

static struct event_mask events_shown(const struct view *view)
{
    struct event_mask events = event_mask_or(view->always_counted, columns_events(&view->columns));
    event_mask_add(&events, EVENT_TASK_CLOCK);
    return event_mask_or(events, view->sort.metric.events);
}

/* Few processes ever change their titles, so the default dashboard asks only those that have. */
static enum title_detail titles_needed(const struct view *view)
{
    const struct view_options *options = &view->options;
    bool prints_tasks = view->medium != MEDIUM_DASHBOARD && !options->is_recorded &&
                        grouping_is_tasks(options->grouping);
    if (prints_tasks || options->cmdline || view->names_program ||
        options->grouping == GROUP_PROGRAM || !filter_is_empty(options->filter))
        return TITLES_OF_ALL;
    return options->is_recorded || view->medium == MEDIUM_DASHBOARD ? TITLES_OF_TITLED
                                                                    : TITLES_OF_YOUNG;
}

struct sampling_detail view_detail(const struct view *view)
{
    /* In the dashboard or in a replay, the user may ask for memory at any time. */
    bool browsed = view->medium == MEDIUM_DASHBOARD || view->options.is_recorded;
    struct filter_needs filter = view_filter_needs(view);
    bool memory = browsed || filter.memory || view->sort.kind == COLUMN_MEMORY;
    for (size_t i = 0; i < view->columns.length; i++)
        memory |= view->columns.items[i].kind == COLUMN_MEMORY;
    return (struct sampling_detail){
        .events = event_mask_or(events_shown(view), filter.events),
        .threads = grouping_spec(view->options.grouping)->kind == ENTITY_THREAD,
        .idle = view->options.idle,
        .memory = memory,
        .titles = titles_needed(view),
        .cgroups = grouping_uses_cgroups(view->options.grouping) || view->options.is_recorded,
        .swap = filter.swap || columns_find(&view->columns, "swap") >= 0 ||
                strcmp(view->sort.name, "swap") == 0,
        .may_profile = view->medium == MEDIUM_DASHBOARD,
        .profile = {view->options.profile ? (unsigned)view->options.frequency : 0,
                    .event = view->profile_event},
    };
}

bool view_is_counting(const struct view *view, const struct column *column, const struct run *run)
{
    return !column_missing_event(column, run) &&
           event_mask_is_subset(column->metric.events, events_shown(view));
}

struct query view_query(const struct view *view)
{
    const struct view_options *options = &view->options;
    return (struct query){
        .grouping = options->grouping,
        .tree = options->tree,
        .idle = options->idle,
        .totals = options->totals,
        .history = view->medium != MEDIUM_DATA,
        .any_profile = view->medium != MEDIUM_DASHBOARD,
        .filter = view_filter(view),
        .order = column_order(&view->sort, options->reverse, options->min_cpu),
        .limit = options->limit,
    };
}

const struct column *view_gauge(const struct view *view, const char *name)
{
    return &view->available.items[columns_find(&view->available, name)];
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

bool view_reset_invalid_sort(struct view *view)
{
    if (column_suits(&view->sort, view->options.grouping))
        return false;
    view_sort_by(view, fallback_sort(view));
    return true;
}

bool view_is_main_name(const struct view *view, const struct column *column)
{
    int command = column->is_program ? columns_find(&view->columns, "command") : -1;
    return command < 0 || !column_is_shown(&view->columns.items[command], view->options.grouping);
}

const char *view_name(const struct view *view, const struct column *column,
                      const struct entity *entity)
{
    if (view->options.cmdline && *entity->cmdline && (!column || view_is_main_name(view, column)))
        return entity->cmdline;
    if (!column)
        return entity_title(entity);
    return column->is_program && entity_is_task(entity) ? entity->program : entity->name;
}

const struct column *view_history_column(const struct view *view)
{
    return view->sort.kind == COLUMN_METRIC ? &view->sort : &view->cpu;
}

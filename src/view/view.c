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

void view_show_screen(struct view *view, size_t index)
{
    const struct screen *screen = &view->screens[index];
    view->screen = index;
    view->columns.length = 0;
    show_columns(view, screen, PLACE_AT_END);
    show_columns(view, &view->requested, PLACE_WITH_NUMBERS);
    bool sorts = screen->sort >= 0 &&
                 column_suits(&view->available.items[screen->sort], view->options.grouping);
    view->sort = sorts ? view->available.items[screen->sort] : *fallback_sort(view);
    view->options.reverse = false;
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
    bool memory = browsed || view->sort.kind == COLUMN_MEMORY;
    for (size_t i = 0; i < view->columns.length; i++)
        memory |= view->columns.items[i].kind == COLUMN_MEMORY;
    return (struct sampling_detail){
        .events = events_shown(view),
        .threads = grouping_spec(view->options.grouping)->kind == ENTITY_THREAD,
        .idle = view->options.idle,
        .memory = memory,
        .titles = titles_needed(view),
        .cgroups = grouping_uses_cgroups(view->options.grouping) || view->options.is_recorded,
        .swap = columns_find(&view->columns, "swap") >= 0 || strcmp(view->sort.name, "swap") == 0,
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

static const char *bottleneck_of(const void *column, const struct row *row)
{
    return column_cell(column, &(struct line){.counts = row->counts}, 0).text;
}

struct query view_query(const struct view *view)
{
    const struct view_options *options = &view->options;
    struct query query = {
        .grouping = options->grouping,
        .tree = options->tree,
        .idle = options->idle,
        .totals = options->totals,
        .history = view->medium != MEDIUM_DATA,
        .any_profile = view->medium != MEDIUM_DASHBOARD,
        .order = column_order(&view->sort, options->reverse, options->min_cpu),
        .limit = options->limit,
    };
    text_copy(query.filter.text, sizeof query.filter.text, options->filter);
    int index = columns_find(&view->columns, "bottleneck");
    if (index >= 0 && view->columns.items[index].kind == COLUMN_BOTTLENECK) {
        query.filter.bottleneck = bottleneck_of;
        query.filter.context = &view->columns.items[index];
    }
    return query;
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

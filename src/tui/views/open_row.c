#include "tui/views/open_row.h"

#include <string.h>

#include "tui/views/tab_number.h"
#include "view/profile_event.h"
#include "view/profile_format.h"

void open_row_refresh(struct open_row *row)
{
    const struct target *target = open_row_target(row);
    struct target within = target ? *target : (struct target){0};
    /* A thread has no members, so the table lists all the threads of its process. */
    if (target && target->grouping == GROUP_THREAD && !row->lists_functions)
        within = (struct target){.entity = target->entity->process ? target->entity->process
                                                                   : target->entity};
    table_view_refresh(row->table, within);
    const struct model *model = context_model(row->view.context);
    suspect_search_clear(&row->search);
    function_gains_free(&row->gains);
    if (target && !grouping_is_cpus(target->grouping))
        suspect_search_run(&row->search, target, model);
    if (row->search.slowdown.found)
        function_gains_of_slowdown(&row->gains, &row->search.slowdown, target, &model->ring);
}

/* Makes the table list other rows, and returns what restore_table needs to undo that. */
static struct table_state change_table(struct open_row *row, enum grouping grouping, bool tree)
{
    struct view *settings = row->view.context->settings;
    struct table_view *table = row->table;
    struct table_state before = {table->selected ? entity_retain(table->selected) : NULL,
                                 table->top, settings->options, .sort = settings->sort};
    settings->options.filter[0] = '\0';
    settings->options.tree = tree;
    settings->options.grouping = grouping;
    table_view_select(table, NULL);
    before.sort_changed = view_reset_invalid_sort(settings);
    return before;
}

static void restore_table(struct open_row *row, const struct table_state *before)
{
    struct view *settings = row->view.context->settings;
    settings->options.grouping = before->options.grouping;
    settings->options.tree = before->options.tree;
    memcpy(settings->options.filter, before->options.filter, FILTER_SIZE);
    if (before->sort_changed) {
        settings->sort = before->sort;
        settings->options.reverse = before->options.reverse;
    }
    table_view_select(row->table, before->selected);
    row->table->top = before->top;
    entity_release(before->selected);
}

struct profile_request open_row_sampling(const struct open_row *row)
{
    for (size_t depth = row->depth; depth-- > 0;)
        if (row->path[depth].sampling.frequency)
            return row->path[depth].sampling;
    return (struct profile_request){0};
}

/* The sampling of an outer row goes on if it has all that the open row needs. */
static void sample(struct open_row *row, size_t event)
{
    struct breadcrumb *crumb = &row->path[row->depth - 1];
    const struct target *target = &crumb->target;
    crumb->sampling.frequency = 0;
    struct profile_request outer = open_row_sampling(row);
    if (outer.frequency && outer.event == event &&
        profile_covers(&(struct profile){.info.target = outer.target}, target->entity,
                       target->grouping, target->subtree))
        crumb->sampling = outer;
    else
        crumb->sampling = (struct profile_request){
            (unsigned)row->view.context->settings->options.frequency, event,
            profile_target_of(target->entity, target->grouping, target->subtree)};
}

void open_row_sample_next_event(struct open_row *row)
{
    struct context *context = row->view.context;
    const struct run *run = context_run(context);
    char name[NAME_SIZE];
    if (context->recorded || context->settings->options.profile) {
        context_say(context, "This profile has one event, which --profile-event chooses.");
    } else if (!row->lists_functions) {
        context_say(context, "Press 4 or 5 first, to sample a row.");
    } else {
        size_t event = profile_event_after(open_row_sampling(row).event,
                                           view_detail(context->settings).events, run);
        sample(row, event);
        format_profile_event(name, run->events[event].name);
        text_format(context->message, sizeof context->message, "Sampling %s from now on.", name);
    }
}

void open_row_show_tab(struct open_row *row, int tab)
{
    const struct context *context = row->view.context;
    const struct target *target = open_row_target(row);
    bool functions = tab_shows_profile(tab) && target && !grouping_is_cpus(target->grouping);
    open_row_return_to_function(row, 0);
    row->tab = tab;
    if (functions && !row->lists_functions) {
        struct breadcrumb *crumb = &row->path[row->depth - 1];
        size_t event = profile_event_of_column(&context->settings->sort, context_run(context));
        /* An event that the user chose stays, until the sort column changes. */
        if (!crumb->sampling.frequency || event != crumb->sort_event)
            sample(row, event);
        crumb->sort_event = event;
        row->members = change_table(row, GROUP_FUNCTION, false);
    } else if (!functions && row->lists_functions) {
        restore_table(row, &row->members);
    }
    row->lists_functions = functions;
}

void open_row_enter_function(struct open_row *row, struct entity *function)
{
    entity_retain(function);
    if (row->function_depth == OPEN_FUNCTIONS_MAX)
        open_row_return_to_function(row, OPEN_FUNCTIONS_MAX - 1);
    row->functions[row->function_depth++] = (struct open_function){.function = function};
}

void open_row_return_to_function(struct open_row *row, size_t depth)
{
    while (row->function_depth > depth)
        entity_release(row->functions[--row->function_depth].function);
}

void open_row_return_to(struct open_row *row, size_t depth)
{
    /* To stay on a tab of the profile would sample the outer row unasked. */
    open_row_show_tab(row, tab_shows_profile(row->tab) ? TAB_CHARTS : row->tab);
    while (row->depth > depth) {
        struct breadcrumb *crumb = &row->path[--row->depth];
        restore_table(row, &crumb->before);
        entity_release(crumb->target.entity);
    }
    if (row->depth == 0)
        view_stack_remove(&row->view);
    view_reset_invalid_sort(row->view.context->settings);
}

static void enter(struct open_row *row, struct target target, int tab)
{
    struct table_view *table = row->table;
    bool thread = target.grouping == GROUP_THREAD;
    bool sibling = thread && row->depth > 0 && open_row_target(row)->grouping == GROUP_THREAD;
    entity_retain(target.entity);
    if (sibling || row->depth == OPEN_DEPTH_MAX)
        open_row_return_to(row, row->depth - 1);
    else if (row->lists_functions)
        open_row_show_tab(row, TAB_CHARTS);
    else
        table_view_select_row(table, (long)table->cursor);

    enum grouping members =
        grouping_is_tasks(target.grouping) && !target.subtree ? GROUP_THREAD : GROUP_PROCESS;
    row->path[row->depth++] =
        (struct breadcrumb){target, .before = change_table(row, members, target.subtree)};
    table_view_select(table, thread ? target.entity : NULL);
    view_stack_push(&row->view);
    open_row_show_tab(row, tab);
}

void open_row_enter_selected(struct open_row *row)
{
    const struct entry *entry = table_view_entry(row->table);
    const struct target *open = open_row_target(row);
    if (!entry)
        return;
    if (entry->row->entity->kind == ENTITY_FUNCTION) {
        table_view_select(row->table, entry->row->entity);
        open_row_enter_function(row, entry->row->entity);
        return;
    }
    if (!open)
        row->drawn_tab = -1;
    /* The root of an open subtree opens as the process alone. */
    bool is_root = open && open->subtree && open->entity->id == entry->row->entity->id;
    enter(row,
          (struct target){entry->row->entity, row->view.context->result.grouping,
                          entry->branch.has_children && !is_root},
          open ? row->tab : TAB_CHARTS);
}

void open_row_enter_suspect(struct open_row *row, size_t index)
{
    struct context *context = row->view.context;
    const struct slowdown *slowdown = &row->search.slowdown;
    size_t middle = slowdown->points[(slowdown->onset + slowdown->end) / 2].age;
    enter(row, row->search.suspects[index].target, TAB_CHARTS);
    /* If the slowdown is over, the suspect may have exited, so rewind to the slowdown's middle. */
    if (slowdown->points[slowdown->end].age > 0)
        time_cursor_go(&context->time, context_model(context)->ring.newest - middle);
}

void open_row_format_name(char text[TARGET_NAME_SIZE], const struct target *target)
{
    const struct entity *entity = target->entity;
    const struct grouping_spec *spec = grouping_spec(target->grouping);
    if (spec->kind == ENTITY_THREAD)
        text_format(text, TARGET_NAME_SIZE, "thread %s (%d)", entity->name, entity->tid);
    else if (spec->kind == ENTITY_PROCESS)
        text_format(text, TARGET_NAME_SIZE, "%s%s (%d)", target->subtree ? "tree of " : "",
                    entity->program, entity->pid);
    else if (spec->kind == ENTITY_CPU)
        text_copy(text, TARGET_NAME_SIZE, entity->name);
    else
        text_format(text, TARGET_NAME_SIZE, "%s %s", spec->name, entity->name);
}

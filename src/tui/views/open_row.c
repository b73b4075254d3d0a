#include "tui/views/open_row.h"

#include <string.h>

void open_row_refresh(struct open_row *row)
{
    const struct target *target = open_row_target(row);
    struct target within = target ? *target : (struct target){0};
    /* A thread has no members, so the table lists all the threads of its process. */
    if (target && target->grouping == GROUP_THREAD)
        within = (struct target){.entity = target->entity->process ? target->entity->process
                                                                   : target->entity};
    table_view_refresh(row->table, within);
    suspect_search_clear(&row->search);
    if (target && !grouping_is_cpus(target->grouping))
        suspect_search_run(&row->search, target, context_model(row->view.context));
}

void open_row_return_to(struct open_row *row, size_t depth)
{
    struct view *settings = row->view.context->settings;
    while (row->depth > depth) {
        struct breadcrumb *crumb = &row->path[--row->depth];
        settings->options.grouping = crumb->options.grouping;
        settings->options.tree = crumb->options.tree;
        memcpy(settings->options.filter, crumb->options.filter, FILTER_SIZE);
        if (crumb->sort_changed) {
            settings->sort = crumb->sort;
            settings->options.reverse = crumb->options.reverse;
        }
        table_view_select(row->table, crumb->selected);
        row->table->top = crumb->top;
        entity_release(crumb->selected);
        entity_release(crumb->target.entity);
    }
    if (row->depth == 0)
        view_stack_remove(&row->view);
    view_reset_invalid_sort(settings);
}

static void enter(struct open_row *row, struct target target)
{
    struct view *settings = row->view.context->settings;
    struct table_view *table = row->table;
    bool thread = target.grouping == GROUP_THREAD;
    bool sibling = thread && row->depth > 0 && open_row_target(row)->grouping == GROUP_THREAD;
    entity_retain(target.entity);
    if (sibling || row->depth == OPEN_DEPTH_MAX)
        open_row_return_to(row, row->depth - 1);
    else
        table_view_select_row(table, (long)table->cursor);

    struct breadcrumb *crumb = &row->path[row->depth++];
    *crumb = (struct breadcrumb){target, table->selected ? entity_retain(table->selected) : NULL,
                                 table->top, settings->options, .sort = settings->sort};
    settings->options.filter[0] = '\0';
    settings->options.tree = target.subtree;
    settings->options.grouping =
        grouping_is_tasks(target.grouping) && !target.subtree ? GROUP_THREAD : GROUP_PROCESS;
    table_view_select(table, thread ? target.entity : NULL);
    crumb->sort_changed = view_reset_invalid_sort(settings);
    view_stack_push(&row->view);
}

void open_row_enter_selected(struct open_row *row)
{
    const struct entry *entry = table_view_entry(row->table);
    const struct target *open = open_row_target(row);
    if (!entry)
        return;
    if (!open) {
        row->tab = 0;
        row->drawn_tab = -1;
    }
    /* The root of an open subtree opens as the process alone. */
    bool is_root = open && open->subtree && open->entity->id == entry->row->entity->id;
    enter(row, (struct target){entry->row->entity, row->view.context->result.grouping,
                               entry->branch.has_children && !is_root});
}

void open_row_enter_suspect(struct open_row *row, size_t index)
{
    struct context *context = row->view.context;
    const struct slowdown *slowdown = &row->search.slowdown;
    size_t middle = slowdown->points[(slowdown->onset + slowdown->end) / 2].age;
    enter(row, row->search.suspects[index].target);
    row->tab = 0;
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
                    entity->name, entity->pid);
    else if (spec->kind == ENTITY_CPU)
        text_copy(text, TARGET_NAME_SIZE, entity->name);
    else
        text_format(text, TARGET_NAME_SIZE, "%s %s", spec->name, entity->name);
}

/* The rows that are open, each inside the one before. */
#include <string.h>

#include "tui/actions.h"

struct target trail_members(const struct dashboard *dashboard)
{
    const struct target *opened = opened_target(dashboard);
    if (!opened)
        return (struct target){0};
    /* A thread has no members, and is shown among the others of its process. */
    if (opened->grouping == GROUP_THREAD)
        return (struct target){.entity = opened->entity->process ? opened->entity->process
                                                                 : opened->entity};
    return *opened;
}

void trail_return_to(struct dashboard *dashboard, size_t depth)
{
    struct view_options *options = &dashboard->view->options;
    while (dashboard->depth > depth) {
        struct step *step = &dashboard->trail[--dashboard->depth];
        options->grouping = step->grouping;
        options->tree = step->tree;
        memcpy(options->filter, step->filter, sizeof options->filter);
        selection_set(dashboard, step->selected);
        dashboard->top = step->top;
        if (step->resorted) {
            dashboard->view->sort = step->sort;
            options->reverse = step->reverse;
        }
        entity_release(step->selected);
        entity_release(step->opened.entity);
    }
    view_mend_sort(dashboard->view);
}

static void open_target(struct dashboard *dashboard, struct target target)
{
    struct view_options *options = &dashboard->view->options;
    const struct target *opened = opened_target(dashboard);
    bool sibling = opened && opened->grouping == GROUP_THREAD && target.grouping == GROUP_THREAD;
    entity_retain(target.entity);
    if (sibling || dashboard->depth == TRAIL_MAX)
        trail_return_to(dashboard, dashboard->depth - 1);
    else
        selection_move(dashboard, 0);

    struct step *step = &dashboard->trail[dashboard->depth++];
    *step = (struct step){target,
                          dashboard->selected ? entity_retain(dashboard->selected) : NULL,
                          options->grouping,
                          options->tree,
                          .top = dashboard->top,
                          .sort = dashboard->view->sort,
                          .reverse = options->reverse};
    memcpy(step->filter, options->filter, sizeof step->filter);
    options->filter[0] = '\0';
    options->tree = target.subtree;
    options->grouping =
        grouping_is_tasks(target.grouping) && !target.subtree ? GROUP_THREAD : GROUP_PROCESS;
    selection_set(dashboard, target.grouping == GROUP_THREAD ? target.entity : NULL);
    step->resorted = view_mend_sort(dashboard->view);
}

void trail_open_selected(struct dashboard *dashboard, int key)
{
    (void)key;
    const struct entry *entry = selection_entry(dashboard);
    const struct target *opened = opened_target(dashboard);
    if (!entry)
        return;
    if (!opened)
        dashboard->tab = TAB_CHARTS;
    /* The root of an open subtree opens as the process itself. */
    bool is_root = opened && opened->subtree && opened->entity->id == entry->row->entity->id;
    open_target(dashboard, (struct target){entry->row->entity, dashboard->result.grouping,
                                           entry->branch.has_children && !is_root});
}

void trail_open_suspect(struct dashboard *dashboard, size_t index)
{
    const struct slowdown *slowdown = &dashboard->search.slowdown;
    uint64_t newest = shown_model(dashboard)->ring.newest;
    open_target(dashboard, dashboard->search.suspects[index].target);
    dashboard->tab = TAB_CHARTS;
    /* It may have gone since, and then has nothing to show but in the past. */
    if (slowdown->points[slowdown->end].age > 0)
        travel_to(dashboard, newest - slowdown->points[(slowdown->onset + slowdown->end) / 2].age);
}

void trail_show_suspects(struct dashboard *dashboard, int key)
{
    if (dashboard->suspects_shown && dashboard->search.length > 0) {
        trail_open_suspect(dashboard, 0);
        return;
    }
    if (dashboard->depth == 0)
        trail_open_selected(dashboard, key);
    dashboard->tab = TAB_SUSPECTS;
}

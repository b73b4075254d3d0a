/* The rows that are open, each inside the one before. */
#include <string.h>

#include "tui/actions.h"

struct subject trail_members(const struct dashboard *dashboard)
{
    const struct subject *opened = opened_subject(dashboard);
    if (!opened)
        return (struct subject){0};
    /* A thread has no members, and is shown among the others of its process. */
    if (opened->grouping == GROUP_THREAD)
        return (struct subject){.task =
                                    opened->task->process ? opened->task->process : opened->task};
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
        task_release(step->selected);
        task_release(step->opened.task);
    }
    view_mend_sort(dashboard->view);
}

static void open_subject(struct dashboard *dashboard, struct subject subject)
{
    struct view_options *options = &dashboard->view->options;
    const struct subject *opened = opened_subject(dashboard);
    bool sibling = opened && opened->grouping == GROUP_THREAD && subject.grouping == GROUP_THREAD;
    task_retain(subject.task);
    if (sibling || dashboard->depth == TRAIL_MAX)
        trail_return_to(dashboard, dashboard->depth - 1);
    else
        selection_move(dashboard, 0);

    struct step *step = &dashboard->trail[dashboard->depth++];
    *step = (struct step){subject,
                          dashboard->selected ? task_retain(dashboard->selected) : NULL,
                          options->grouping,
                          options->tree,
                          .top = dashboard->top,
                          .sort = dashboard->view->sort,
                          .reverse = options->reverse};
    memcpy(step->filter, options->filter, sizeof step->filter);
    options->filter[0] = '\0';
    options->tree = subject.subtree;
    options->grouping =
        grouping_is_tasks(subject.grouping) && !subject.subtree ? GROUP_THREAD : GROUP_PROCESS;
    selection_set(dashboard, subject.grouping == GROUP_THREAD ? subject.task : NULL);
    step->resorted = view_mend_sort(dashboard->view);
}

void trail_open_selected(struct dashboard *dashboard, int key)
{
    (void)key;
    const struct entry *entry = selection_entry(dashboard);
    const struct subject *opened = opened_subject(dashboard);
    if (!entry)
        return;
    if (!opened)
        dashboard->tab = TAB_CHARTS;
    /* The root of an open subtree opens as the process itself. */
    bool is_root = opened && opened->subtree && opened->task->id == entry->row->task->id;
    open_subject(dashboard, (struct subject){entry->row->task, dashboard->result.grouping,
                                             entry->branch.has_children && !is_root});
}

void trail_open_suspect(struct dashboard *dashboard, size_t index)
{
    const struct symptom *symptom = &dashboard->inquiry.symptom;
    uint64_t newest = shown_model(dashboard)->ring.newest;
    open_subject(dashboard, dashboard->inquiry.suspects[index].subject);
    dashboard->tab = TAB_CHARTS;
    /* It may have gone since, and then has nothing to show but in the past. */
    if (symptom->points[symptom->end].age > 0)
        travel_to(dashboard, newest - symptom->points[(symptom->onset + symptom->end) / 2].age);
}

void trail_show_suspects(struct dashboard *dashboard, int key)
{
    if (dashboard->suspects_shown && dashboard->inquiry.length > 0) {
        trail_open_suspect(dashboard, 0);
        return;
    }
    if (dashboard->depth == 0)
        trail_open_selected(dashboard, key);
    dashboard->tab = TAB_SUSPECTS;
}

/* The cursor, which stays on its task as the rows change places. */
#include "tui/actions.h"

void selection_set(struct dashboard *dashboard, struct entity *task)
{
    struct entity *old = dashboard->selected;
    dashboard->selected = task ? entity_retain(task) : NULL;
    entity_release(old);
    if (!task)
        dashboard->cursor = dashboard->top = 0;
}

const struct entry *selection_entry(const struct dashboard *dashboard)
{
    const struct result *result = &dashboard->result;
    return dashboard->cursor < result->length ? &result->entries[dashboard->cursor] : NULL;
}

/* When threads give way to processes, a thread's selection passes to its process. */
static struct entity *selected_in_view(const struct dashboard *dashboard)
{
    struct entity *task = dashboard->selected;
    return task && task->process && dashboard->view->options.grouping == GROUP_PROCESS
               ? task->process
               : task;
}

static void run_queries(struct dashboard *dashboard, struct entity *wanted)
{
    struct query query = view_query(dashboard->view);
    bool room = history_cursor_follow(&dashboard->moment, dashboard->live, query.totals);
    const struct model *model = shown_model(dashboard);
    const struct target *opened = opened_target(dashboard);
    query.within = trail_members(dashboard);
    query.folded = &dashboard->folded;
    if (target_life(&(struct target){wanted, query.grouping, false}, model).stage == STAGE_ALIVE)
        query.keep = wanted;
    suspect_search_clear(&dashboard->search);
    if (room && opened && opened->grouping != GROUP_CPU)
        room = suspect_search_run(&dashboard->search, opened, model);
    if (!room || !query_run(model, &query, &dashboard->result)) {
        dashboard->out_of_memory = true;
        result_free(&dashboard->result);
    }
}

void selection_refresh(struct dashboard *dashboard)
{
    const struct result *result = &dashboard->result;
    struct entity *wanted = selected_in_view(dashboard);
    run_queries(dashboard, wanted);
    dashboard->stale = false;
    layout_fit(&dashboard->layout, dashboard->view, shown_amounts(dashboard), COLS);
    for (size_t i = 0; wanted && i < result->length; i++) {
        if (result->entries[i].row->entity->id == wanted->id) {
            dashboard->cursor = i;
            selection_set(dashboard, result->entries[i].row->entity);
            return;
        }
    }
    /* In the past, the next step may bring it back. */
    dashboard->cursor = dashboard->top = 0;
    if (!shows_past(dashboard))
        selection_set(dashboard, NULL);
}

void selection_move(struct dashboard *dashboard, long rows)
{
    const struct result *result = &dashboard->result;
    if (result->length == 0)
        return;
    long row = (long)dashboard->cursor + rows;
    dashboard->cursor = (size_t)MAX(MIN(row, (long)result->length - 1), 0);
    selection_set(dashboard, selection_entry(dashboard)->row->entity);
}

void selection_fold(struct dashboard *dashboard, int key)
{
    const struct entry *entry = selection_entry(dashboard);
    if (!entry || !entry->branch.has_children)
        return;
    selection_move(dashboard, 0);
    /* The map is a set: any pointer will do. */
    if (key == '-')
        dashboard->out_of_memory |= !map_put(&dashboard->folded, entry->row->entity->id, dashboard);
    else
        map_remove(&dashboard->folded, entry->row->entity->id);
}

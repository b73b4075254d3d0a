#include "model/group_sums.h"

#include <stdlib.h>

struct place {
    size_t index;
    uint64_t last_process;
};

static struct place *place_of(struct groups *groups, const struct task *process)
{
    uint64_t key = grouping_key(groups->grouping, process);
    struct place *place = map_get(&groups->places, key);
    if (place)
        return place;
    struct task *task = grouping_new_task(groups->grouping, process);
    struct row *row = task ? rows_add(&groups->rows, task) : NULL;
    task_release(task);
    place = row ? malloc(sizeof *place) : NULL;
    if (!place || !map_put(&groups->places, key, place)) {
        free(place);
        return NULL;
    }
    row->processes = 0;
    *place = (struct place){groups->rows.length - 1, 0};
    return place;
}

bool groups_add_row(struct groups *groups, const struct row *part)
{
    struct place *place = place_of(groups, part->task);
    if (!place)
        return false;
    struct row *row = rows_at(&groups->rows, place->index);
    row_add(row, part, groups->rows.events);
    row->named |= part->named;
    uint64_t process = part->task->pid ? part->task->id : 0; /* a sum has no PID */
    if (!process || place->last_process != process)
        row->processes += part->processes;
    place->last_process = process;
    return true;
}

bool groups_add(struct groups *groups, const struct sample *sample, const struct sample *except)
{
    size_t cursor = 0;
    for (const struct row *part; (part = grouping_next_row(groups->grouping, sample, &cursor));)
        if (!(except && rows_find(&except->processes, part->task->id)) &&
            !groups_add_row(groups, part))
            return false;
    return true;
}

void groups_finish(struct groups *groups)
{
    map_free(&groups->places, free);
}

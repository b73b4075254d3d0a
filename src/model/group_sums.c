#include "model/group_sums.h"

#include "util/alloc.h"

#include <stdlib.h>

struct place {
    size_t index;
    uint64_t last_process;
};

static struct place *place_of(struct group_sums *groups, const struct entity *process)
{
    uint64_t key = grouping_key(groups->grouping, process);
    struct place *place = map_get(&groups->places, key);
    if (place)
        return place;
    struct entity *group = grouping_new_entity(groups->grouping, process);
    rows_add(&groups->rows, group)->processes = 0;
    entity_release(group);
    place = xmalloc(sizeof *place);
    map_put(&groups->places, key, place);
    *place = (struct place){groups->rows.length - 1, 0};
    return place;
}

void group_sums_add_row(struct group_sums *groups, const struct row *part)
{
    struct place *place = place_of(groups, part->entity);

    struct row *row = rows_at(&groups->rows, place->index);
    row_add(row, part, groups->rows.events);
    row->named |= part->named;
    uint64_t process = entity_is_task(part->entity) ? part->entity->id : 0;
    if (!process || place->last_process != process)
        row->processes += part->processes;
    place->last_process = process;
}

void group_sums_add(struct group_sums *groups, const struct snapshot *snapshot,
                    const struct snapshot *except)
{
    size_t cursor = 0;
    struct row_buffer buffer;
    for (const struct row *part;
         (part = snapshot_next_row(snapshot, groups->grouping, &cursor, &buffer));)
        if (!(except && rows_find(&except->processes, part->entity->id)))
            group_sums_add_row(groups, part);
}

bool group_sums_has(const struct group_sums *groups, const struct entity *process)
{
    return map_get(&groups->places, grouping_key(groups->grouping, process));
}

void group_sums_finish(struct group_sums *groups)
{
    map_free(&groups->places, free);
}

#include "model/totals_prune.h"

#include <stdlib.h>
#include <string.h>

#include "model/group_sums.h"
#include "util/macros.h"

/* Keeps the sums by one grouping whole, when the rows of some processes have been dropped. */
static bool fold_parts(struct snapshot *totals, enum grouping grouping)
{
    struct rows *dropped = &totals->dropped[grouping - GROUP_COMMAND];
    struct group_sums groups = {grouping, .rows.events = totals->events};
    bool room = true;
    for (size_t i = 0; room && i < dropped->length; i++)
        room = group_sums_add_row(&groups, rows_at(dropped, i));
    for (size_t i = 0; room && i < totals->parts.length; i++) {
        const struct row *part = rows_at(&totals->parts, i);
        bool fits = groups.rows.length < TOTALS_EXITED_MAX ||
                    map_get(&groups.places, grouping_key(grouping, part->entity));
        if (fits && !rows_find(&totals->processes, part->entity->id))
            room = group_sums_add_row(&groups, part);
    }
    group_sums_finish(&groups);
    rows_free(dropped);
    rows_seal(&groups.rows);
    *dropped = groups.rows;
    return room;
}

static bool drop_parts(struct snapshot *totals)
{
    bool room = true;
    for (enum grouping grouping = GROUP_COMMAND; grouping_is_sums(grouping); grouping++)
        room = room && fold_parts(totals, grouping);
    struct rows *parts = &totals->parts;
    size_t kept = 0;
    for (size_t i = 0; i < parts->length; i++) {
        struct row *part = rows_at(parts, i);
        if (rows_find(&totals->processes, part->entity->id))
            memmove(rows_at(parts, kept++), part, row_size(parts->events));
        else
            entity_release(part->entity);
    }
    parts->length = kept;
    return room;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/*
 * Drops the quarter of the exited tasks that used the least CPU. Returns their number. Without
 * memory it drops none, which makes no count wrong, and the next snapshot tries again.
 */
static size_t drop_exited(struct rows *rows)
{
    size_t exited = 0;
    for (size_t i = 0; rows->length > TOTALS_EXITED_MAX && i < rows->length; i++)
        exited += rows_at(rows, i)->exited;
    uint64_t *times = exited > TOTALS_EXITED_MAX ? calloc(exited, sizeof *times) : NULL;
    if (!times)
        return 0;
    for (size_t i = 0, found = 0; i < rows->length; i++)
        if (rows_at(rows, i)->exited)
            times[found++] = rows_at(rows, i)->counts[EVENT_TASK_CLOCK].value;
    qsort(times, exited, sizeof *times, by_value);
    size_t quota = exited - TOTALS_EXITED_MAX * 3 / 4;
    uint64_t threshold = times[quota - 1];
    size_t at_threshold = 0;
    while (at_threshold < quota && times[quota - 1 - at_threshold] == threshold)
        at_threshold++;
    free(times);

    size_t kept = 0;
    for (size_t i = 0; i < rows->length; i++) {
        struct row *row = rows_at(rows, i);
        uint64_t time = row->counts[EVENT_TASK_CLOCK].value;
        if (row->exited && (time < threshold || (time == threshold && at_threshold > 0))) {
            at_threshold -= time == threshold;
            entity_release(row->entity);
        } else {
            memmove(rows_at(rows, kept++), row, row_size(rows->events));
        }
    }
    rows->length = kept;
    return quota;
}

bool prune_totals(struct snapshot *totals)
{
    size_t dropped = drop_exited(&totals->processes);
    drop_exited(&totals->threads);
    totals->lost.tasks += dropped;
    totals->pruned |= dropped > 0;
    return dropped == 0 || drop_parts(totals);
}

void prune_mark_sums(const struct snapshot *totals, enum grouping grouping, const struct rows *sums)
{
    const struct rows *dropped = &totals->dropped[grouping - GROUP_COMMAND];
    for (size_t i = 0; dropped->length >= TOTALS_EXITED_MAX && i < sums->length; i++)
        if (!rows_find(dropped, rows_at(sums, i)->key))
            counts_mark_partial(rows_at(sums, i)->counts, sums->events);
}

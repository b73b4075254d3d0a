#include "model/totals_prune.h"

#include <stdlib.h>
#include <string.h>

#include "model/group_sums.h"
#include "util/alloc.h"
#include "util/macros.h"

/* Adds rows that were dropped to the sums of their groups, up to `limit` groups. */
static void sum_dropped(const struct rows *rows, enum grouping grouping, struct rows *dropped,
                        size_t limit)
{
    struct group_sums groups = {grouping, .rows.events = rows->events};
    for (size_t i = 0; i < rows->length; i++) {
        const struct row *row = rows_at(rows, i);
        if (!row->divided &&
            (dropped->length + groups.rows.length < limit || group_sums_has(&groups, row->entity) ||
             rows_find(dropped, grouping_key(grouping, row->entity))))
            group_sums_add_row(&groups, row);
    }
    group_sums_finish(&groups);
    size_t known = dropped->length;
    dropped->events = rows->events;
    for (size_t i = 0; i < groups.rows.length; i++) {
        const struct row *group = rows_at(&groups.rows, i);
        struct row *sum =
            rows_find(&(struct rows){rows->events, known, .storage = dropped->storage}, group->key);
        if (!sum) {
            rows_add_copy(dropped, group);
            continue;
        }
        row_add(sum, group, rows->events);
        sum->processes += group->processes;
        sum->named |= group->named;
    }
    rows_seal(dropped);
    rows_free(&groups.rows);
}

static void move_row(struct row *row, struct rows *to)
{
    rows_add_copy(to, row);
    row_release(row);
}

/* Removes the parts whose process has lost its row. */
static void remove_parts(struct snapshot *sum, struct rows *removed)
{
    struct rows *parts = &sum->parts;
    size_t kept = 0;
    for (size_t i = 0; i < parts->length; i++) {
        struct row *part = rows_at(parts, i);
        if (rows_find(&sum->processes, part->entity->id))
            memmove(rows_at(parts, kept++), part, row_size(parts->events));
        else
            move_row(part, removed);
    }
    parts->length = kept;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Removes the exited tasks that used the least CPU, down to 3/4 of `limit`. Returns their number.
 */
static size_t remove_exited(struct rows *rows, size_t limit, struct rows *removed)
{
    size_t exited = 0;
    for (size_t i = 0; rows->length > limit && i < rows->length; i++)
        exited += rows_at(rows, i)->exited;
    if (exited <= limit)
        return 0;

    uint64_t *times = xcalloc(exited, sizeof *times);
    for (size_t i = 0, found = 0; i < rows->length; i++)
        if (rows_at(rows, i)->exited)
            times[found++] = rows_at(rows, i)->counts[EVENT_TASK_CLOCK].value;
    qsort(times, exited, sizeof *times, by_value);
    size_t excess = exited - limit * 3 / 4;
    uint64_t threshold = times[excess - 1];
    size_t at_threshold = 0;
    while (at_threshold < excess && times[excess - 1 - at_threshold] == threshold)
        at_threshold++;
    free(times);
    rows_reserve(removed, excess);

    size_t kept = 0;
    for (size_t i = 0; i < rows->length; i++) {
        struct row *row = rows_at(rows, i);
        uint64_t time = row->counts[EVENT_TASK_CLOCK].value;
        if (row->exited && (time < threshold || (time == threshold && at_threshold > 0))) {
            at_threshold -= time == threshold;
            move_row(row, removed);
        } else {
            memmove(rows_at(rows, kept++), row, row_size(rows->events));
        }
    }
    rows->length = kept;
    return excess;
}

void totals_prune(struct snapshot *sum, struct rows dropped[GROUPINGS], size_t limit)
{
    struct rows removed = {.events = sum->events};
    sum->process_counts.pruned_threads += remove_exited(&sum->threads, limit, &removed);
    rows_free(&removed);
    size_t processes = remove_exited(&sum->processes, limit, &removed);
    if (processes == 0)
        return;
    sum->process_counts.pruned += processes;
    sum->lost.tasks += processes;
    remove_parts(sum, &removed);
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
        if (grouping_is_sums(grouping))
            sum_dropped(&removed, grouping, &dropped[grouping], limit);
    rows_free(&removed);
}

/* Sums the rows of processes into groups, such as one for each user. */
#pragma once

#include "data/grouping.h"
#include "data/snapshot.h"
#include "util/hash_map.h"

/* Set `grouping` and the events of `rows`, and zero the rest. */
struct group_sums {
    enum grouping grouping;
    struct rows rows;
    /* by a group's key: the index of its row, and the last process added to it */
    struct map places;
};

/*
 * Adds each process of a snapshot to its group. A process that changed groups adds a part to each.
 * Processes that have a row in `except`, which may be NULL, are left out.
 */
void group_sums_add(struct group_sums *groups, const struct snapshot *snapshot,
                    const struct snapshot *except);

/* Adds the row of a process, a part or a group. The parts of one process must come in a row. */
void group_sums_add_row(struct group_sums *groups, const struct row *part);

/* Whether there is a row yet for the group of this process. */
bool group_sums_has(const struct group_sums *groups, const struct entity *process);

/* Frees everything but `rows`, which the caller takes over. */
void group_sums_finish(struct group_sums *groups);

/* Sums of processes: by command, user or cgroup. */
#pragma once

#include "data/grouping.h"
#include "data/snapshot.h"
#include "util/hash_map.h"

/* Set `grouping` and the events of `rows`, and zero the rest. */
struct group_sums {
    enum grouping grouping;
    struct rows rows;
    struct map places; /* for each group's key, where its row is and whom it counted last */
};

/*
 * Adds each process of a snapshot to its group; one that changed groups, to each of them. It passes
 * over those that have a row in `except`, which may be NULL. Returns false without memory.
 */
bool group_sums_add(struct group_sums *groups, const struct snapshot *snapshot,
                    const struct snapshot *except);

/* Adds one row: a process, a part or a sum. The parts of a process must come one after another. */
bool group_sums_add_row(struct group_sums *groups, const struct row *part);

/* Whether there is a row yet for the group of this process. */
bool group_sums_has(const struct group_sums *groups, const struct entity *process);

/* Frees all but the rows. */
void group_sums_finish(struct group_sums *groups);

/* The sum of all snapshots since the start of a run. */
#pragma once

#include "model/profile_sum.h"

/*
 * Past this many rows of exited tasks, the least busy are dropped. The total keeps their counts.
 * A dashboard without a command has no end, and the lower limit.
 */
enum { TOTALS_EXITED_MAX = 20000, TOTALS_EXITED_MAX_WITHOUT_END = 5000 };

struct totals {
    struct snapshot *sum; /* the whole run, as if it were one long interval */
    size_t exited_max;
    bool has_short_ids; /* some task is in a container whose name is not known */

    /* For each grouping of sums, what the dropped processes add to each of its groups. */
    struct rows dropped[GROUPINGS];

    /* Builds `sum->profile`, which changes or is replaced with each interval that is added. */
    struct profile_sum profiles;
};

struct totals *totals_new(const struct run *run);
struct totals *totals_copy(const struct totals *totals);
void totals_free(struct totals *totals);

void totals_add(struct totals *totals, const struct snapshot *snapshot);

/* An estimate of the memory of the rows and their entities, beyond those that `newest` has too. */
size_t totals_bytes(const struct totals *totals, const struct snapshot *newest);

/* Marks the groups that may lack dropped work, because `dropped` had no room left for them. */
void totals_mark_groups(const struct totals *totals, enum grouping grouping,
                        const struct rows *groups);

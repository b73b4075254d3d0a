/* What a row stands for, so that it can be followed through time and opened. */
#pragma once

#include "data/grouping.h"
#include "model/model.h"

/* All zeros is everything that is counted. */
struct target {
    struct entity *entity; /* that of a row in this grouping */
    enum grouping grouping;
    bool subtree; /* a process together with its descendants */
};

/* Whether the row of a process, a part or a thread belongs to it. */
bool target_has(const struct target *target, const struct row *row);

/* What a target did in one snapshot. */
struct target_counts {
    bool found; /* the snapshot has a row of it */
    struct cpu_mask cpus;
    struct memory memory; /* of a task itself */
    struct count counts[EVENTS_MAX];
};

void target_sum(const struct target *target, const struct run *run, const struct snapshot *snapshot,
                struct target_counts *work);

/* The same for a sum, given the sealed sums of that snapshot by its grouping. */
void target_sum_cached(const struct target *target, const struct run *run,
                       const struct snapshot *snapshot, const struct rows *sums,
                       struct target_counts *work);

/* Adds a row to the counts. */
void target_counts_add(struct target_counts *sum, const struct row *row, const struct run *run);

enum stage { STAGE_UNBORN, STAGE_ALIVE, STAGE_EXITED };

/* How a task stands at the newest snapshot. What is no task is always alive. */
struct life {
    enum stage stage;
    const struct row *last; /* its newest row in the ring, or NULL */
    size_t age;             /* of that row's snapshot, or of its exit; SIZE_MAX if that is older */
};

struct life target_life(const struct target *target, const struct model *model);

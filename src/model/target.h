/* A target is what a row stands for. Charts, details and suspects follow a target through time. */
#pragma once

#include "data/grouping.h"
#include "model/model.h"

/* All zeros stands for everything that is counted. */
struct target {
    struct entity *entity; /* that of a row in `grouping` */
    enum grouping grouping;
    bool subtree; /* a process together with its descendants */
};

/* Whether the row of a process, a part or a thread belongs to the target. */
bool target_has(const struct target *target, const struct row *row);

/* The same for a process, where a thread stands for its whole process. A CPU has no processes. */
static inline bool target_has_process(const struct target *target, const struct entity *process)
{
    if (!target->entity)
        return true;
    switch (target->grouping) {
    case GROUP_PROCESS:
        return target->subtree ? entity_descends(process, target->entity)
                               : process->id == target->entity->id;
    case GROUP_THREAD:
        return process->id == entity_process(target->entity)->id;
    case GROUP_CPU:
        return false;
    default:
        return grouping_key(target->grouping, process) == target->entity->id;
    }
}

/* A process, or its group. The caller releases the entity of the result. */
struct target target_new(enum grouping grouping, struct entity *process);

/* What a target did in one snapshot. */
struct target_counts {
    bool found; /* some row of the snapshot belongs to the target */
    enum task_state state;
    struct cpu_mask cpus;
    struct memory memory; /* only of a single task */
    struct count counts[EVENTS_MAX];
};

void target_sum(const struct target *target, const struct run *run, const struct snapshot *snapshot,
                struct target_counts *sum);

/* Like target_sum for a snapshot of the history. A sum of many rows is computed only once. */
void target_sum_at(const struct target *target, const struct model *model, size_t age,
                   struct target_counts *sum);

/* The key in the history's cache for a kind of figures of the target. `detail` tells metrics apart.
 */
uint64_t target_key(const struct target *target, enum series_kind kind, uint64_t detail);

/* Like target_sum for a group, but faster: `sums` has the snapshot's groups, summed and sealed. */
void target_sum_from_groups(const struct target *target, const struct run *run,
                            const struct snapshot *snapshot, const struct rows *sums,
                            struct target_counts *sum);

/* Adds a row to the counts. */
void target_counts_add(struct target_counts *sum, const struct row *row, const struct run *run);

enum target_state { TARGET_NOT_STARTED, TARGET_ALIVE, TARGET_EXITED };

/* Whether a task is alive at the newest snapshot. Any other target is always alive. */
struct life {
    enum target_state state;
    struct entity *last; /* of the task's newest row in the history, or NULL */
    bool was_split;      /* that row */
    /* The age of the exit, or else of `last`; SIZE_MAX if that lies before the history. */
    size_t age;
};

struct life target_life(const struct target *target, const struct model *model);

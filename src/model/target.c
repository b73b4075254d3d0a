#include "model/target.h"

#include <string.h>

static bool descends(const struct entity *task, const struct entity *ancestor)
{
    while (task && task->id != ancestor->id && task->start_time >= ancestor->start_time)
        task = task->parent;
    return task && task->id == ancestor->id;
}

bool target_has(const struct target *target, const struct row *row)
{
    const struct entity *process = entity_process(row->entity);
    if (!target->entity)
        return true;
    switch (target->grouping) {
    case GROUP_PROCESS:
        return target->subtree ? descends(process, target->entity)
                               : process->id == target->entity->id;
    case GROUP_THREAD:
        return row->entity->id == target->entity->id;
    case GROUP_CPU:
        return packed_cpus_has(&row->cpus, target->entity->cpu);
    default:
        return grouping_key(target->grouping, process) == target->entity->id;
    }
}

bool target_has_process(const struct target *target, struct entity *process)
{
    if (target->grouping == GROUP_THREAD)
        return process->id == entity_process(target->entity)->id;
    return target->grouping != GROUP_CPU && target_has(target, &(struct row){.entity = process});
}

struct target target_new(enum grouping grouping, struct entity *process)
{
    return (struct target){grouping == GROUP_PROCESS ? entity_retain(process)
                                                     : grouping_new_entity(grouping, process),
                           grouping, false};
}

static const struct row *own_row(const struct target *target, const struct snapshot *snapshot)
{
    if (target->grouping == GROUP_CPU)
        return rows_find(&snapshot->cpus, target->entity->id);
    return grouping_is_tasks(target->grouping)
               ? snapshot_find(snapshot, target->entity->id, target->grouping == GROUP_THREAD)
               : NULL;
}

void target_counts_add(struct target_counts *sum, const struct row *row, const struct run *run)
{
    if (!sum->found)
        run_zero_counts(run, sum->counts);
    sum->state = sum->found ? MAX(sum->state, (enum task_state)row->state) : row->state;
    sum->found = true;
    counts_add(sum->counts, row->counts, run->event_count);
    cpu_mask_add_packed(&sum->cpus, &row->cpus);
}

/* Leaves the counts alone, since every caller goes on to set them. */
static void clear(struct target_counts *sum)
{
    sum->found = false;
    sum->state = STATE_UNKNOWN;
    sum->cpus = (struct cpu_mask){0};
    sum->memory = MEMORY_ALL_UNKNOWN;
}

void target_sum(const struct target *target, const struct run *run, const struct snapshot *snapshot,
                struct target_counts *sum)
{
    clear(sum);
    if (!target->entity) {
        sum->found = true;
        memcpy(sum->counts, snapshot->total, snapshot->events * sizeof snapshot->total[0]);
        return;
    }
    const struct row *own = own_row(target, snapshot);
    if (own)
        sum->memory = own->memory;
    if (target->subtree || grouping_is_sums(target->grouping)) {
        size_t cursor = 0;
        for (const struct row *row; (row = snapshot_next_row(snapshot, target->grouping, &cursor));)
            if (target_has(target, row))
                target_counts_add(sum, row, run);
    } else if (own) {
        target_counts_add(sum, own, run);
    }
    if (!sum->found)
        snapshot_zero_counts(snapshot, run, target->entity, sum->counts);
    if (target->subtree && snapshot_lacks_subtree(snapshot, target->entity))
        counts_mark_partial(sum->counts, snapshot->events);
}

void target_sum_cached(const struct target *target, const struct run *run,
                       const struct snapshot *snapshot, const struct rows *sums,
                       struct target_counts *sum)
{
    const struct row *group = rows_find(sums, target->entity->id);
    clear(sum);
    if (group)
        target_counts_add(sum, group, run);
    else
        snapshot_zero_counts(snapshot, run, target->entity, sum->counts);
}

static bool has_exited(const struct target *target, const struct snapshot *snapshot)
{
    const struct row *own = own_row(target, snapshot);
    uint64_t id = entity_process(target->entity)->id;
    const struct row *process = rows_find(&snapshot->processes, id);
    return (own && own->exited) || (process && process->exited) ||
           rows_find(&snapshot->departed, id);
}

struct life target_life(const struct target *target, const struct model *model)
{
    struct life life = {TARGET_ALIVE, NULL, SIZE_MAX};
    if (!target->entity || !grouping_is_tasks(target->grouping) || model->ring.length == 0)
        return life;
    for (size_t age = 0; !life.last && age < model->ring.length; age++) {
        const struct snapshot *snapshot = ring_at(&model->ring, age);
        life.last = own_row(target, snapshot);
        if (life.state == TARGET_ALIVE && has_exited(target, snapshot))
            life = (struct life){TARGET_EXITED, life.last, age};
        else if (life.state == TARGET_ALIVE && life.last)
            life.age = age;
    }
    if (!life.last && model->totals && has_exited(target, model->totals->sum))
        life.state = TARGET_EXITED;
    if (!life.last && life.state == TARGET_ALIVE &&
        ring_at(&model->ring, 0)->time < target->entity->start_time)
        life.state = TARGET_NOT_STARTED;
    return life;
}

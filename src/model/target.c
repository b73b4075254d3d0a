#include "model/target.h"

#include <string.h>

static bool descends(const struct task *task, const struct task *ancestor)
{
    while (task && task->id != ancestor->id && task->start_time >= ancestor->start_time)
        task = task->parent;
    return task && task->id == ancestor->id;
}

bool subject_has(const struct subject *subject, const struct row *row)
{
    const struct task *process = task_process(row->task);
    if (!subject->task)
        return true;
    switch (subject->grouping) {
    case GROUP_PROCESS:
        return subject->subtree ? descends(process, subject->task)
                                : process->id == subject->task->id;
    case GROUP_THREAD:
        return row->task->id == subject->task->id;
    case GROUP_CPU:
        return cpu_mask_has(&row->cpus, (unsigned)subject->task->pid);
    default:
        return grouping_key(subject->grouping, process) == subject->task->id;
    }
}

static const struct row *own_row(const struct subject *subject, const struct sample *sample)
{
    if (subject->grouping == GROUP_CPU)
        return rows_find(&sample->cpus, subject->task->id);
    return grouping_is_tasks(subject->grouping)
               ? sample_find(sample, subject->task->id, subject->grouping == GROUP_THREAD)
               : NULL;
}

static void add(struct work *work, const struct row *row, size_t events)
{
    work->found = true;
    counts_add(work->counts, row->counts, events);
    cpu_mask_add(&work->cpus, &row->cpus);
}

static void clear(struct work *work, const struct run *run)
{
    work->found = false;
    work->cpus = (struct cpu_mask){0};
    work->memory = MEMORY_ALL_UNKNOWN;
    run_zero_counts(run, work->counts);
}

void subject_work(const struct subject *subject, const struct run *run, const struct sample *sample,
                  struct work *work)
{
    clear(work, run);
    if (!subject->task) {
        work->found = true;
        memcpy(work->counts, sample->total, sample->events * sizeof sample->total[0]);
        return;
    }
    const struct row *own = own_row(subject, sample);
    if (own)
        work->memory = own->memory;
    if (subject->subtree || grouping_is_sums(subject->grouping)) {
        size_t cursor = 0;
        for (const struct row *row; (row = grouping_next_row(subject->grouping, sample, &cursor));)
            if (subject_has(subject, row))
                add(work, row, sample->events);
    } else if (own) {
        add(work, own, sample->events);
    }
    if (!work->found)
        sample_zero_counts(sample, run, subject->task, work->counts);
    if (subject->subtree && sample_lacks_subtree(sample, subject->task))
        counts_mark_partial(work->counts, sample->events);
}

void subject_work_in(const struct subject *subject, const struct run *run,
                     const struct sample *sample, const struct rows *sums, struct work *work)
{
    const struct row *sum = rows_find(sums, subject->task->id);
    clear(work, run);
    if (sum)
        add(work, sum, sample->events);
    else
        sample_zero_counts(sample, run, subject->task, work->counts);
}

static bool has_exited(const struct subject *subject, const struct sample *sample)
{
    const struct row *own = own_row(subject, sample);
    uint64_t id = task_process(subject->task)->id;
    const struct row *process = rows_find(&sample->processes, id);
    return (own && own->exited) || (process && process->exited) || rows_find(&sample->departed, id);
}

struct life subject_life(const struct subject *subject, const struct model *model)
{
    struct life life = {STAGE_ALIVE, NULL, SIZE_MAX};
    if (!subject->task || !grouping_is_tasks(subject->grouping) || model->ring.length == 0)
        return life;
    for (size_t age = 0; !life.last && age < model->ring.length; age++) {
        const struct sample *sample = ring_at(&model->ring, age);
        life.last = own_row(subject, sample);
        if (life.stage == STAGE_ALIVE && has_exited(subject, sample))
            life = (struct life){STAGE_EXITED, life.last, age};
        else if (life.stage == STAGE_ALIVE && life.last)
            life.age = age;
    }
    if (!life.last && model->totals && has_exited(subject, model->totals))
        life.stage = STAGE_EXITED;
    if (!life.last && life.stage == STAGE_ALIVE &&
        ring_at(&model->ring, 0)->time < subject->task->start_time)
        life.stage = STAGE_UNBORN;
    return life;
}

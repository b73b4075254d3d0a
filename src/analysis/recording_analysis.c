#include "analysis/recording_analysis.h"

static void add_overlap(struct analysis *analysis, const struct snapshot *snapshot,
                        const struct cpu_mask *cpus, size_t one, size_t other)
{
    struct overlap *overlap = &analysis->overlaps[one][other];
    const struct cpu_mask *first = &cpus[one];
    const struct cpu_mask *second = &cpus[other];
    if (overlap->duration == 0)
        *overlap =
            (struct overlap){{one, other}, .period.start = snapshot->time - snapshot->duration};
    overlap->period.end = snapshot->time;
    overlap->duration += snapshot->duration;
    cpu_mask_add(&overlap->cpus[0], first);
    cpu_mask_add(&overlap->cpus[1], second);
    for (size_t word = 0; word < CPU_MASK_WORDS; word++)
        overlap->shared.words[word] |= first->words[word] & second->words[word];
}

static void add_snapshot(struct analysis *analysis, const struct run *run,
                         const struct snapshot *snapshot)
{
    struct cpu_mask cpus[ANALYSIS_SLOTS];
    bool busy[ANALYSIS_SLOTS];
    struct time_step interval = {snapshot->time - snapshot->duration, snapshot->duration};
    bool new_run = analysis->run != snapshot->run_id;
    analysis->run = snapshot->run_id;
    for (size_t i = 0; i < analysis->length; i++) {
        const struct target *target = &analysis->targets[i];
        struct target_counts sum;
        target_sum(target, run, snapshot, &sum);
        time_series_add(&analysis->series[i], interval, sum.counts);
        time_series_add_to_step(&analysis->runs[i], new_run, interval, sum.counts);
        double cpu =
            100 * (double)sum.counts[EVENT_TASK_CLOCK].value / (double)MAX(snapshot->duration, 1);
        for (size_t m = 0;
             m < analysis->metric_count && (!target->entity || cpu >= analysis->min_cpu); m++)
            histogram_add(&analysis->histograms[i][m],
                          metric_evaluate(analysis->metrics[m], sum.counts, snapshot->duration),
                          (double)snapshot->duration);
        cpus[i] = sum.cpus;
        busy[i] = target->entity && cpu >= ANALYSIS_BUSY_PERCENT;
        for (size_t other = 0; busy[i] && other < i; other++)
            if (busy[other])
                add_overlap(analysis, snapshot, cpus, other, i);
    }
}

static const struct target *program_of(const struct analysis *analysis, const struct target *task)
{
    for (size_t i = 0; grouping_is_tasks(task->grouping) && i < analysis->program_count; i++)
        if (target_has_process(&analysis->programs[i], task->entity))
            return &analysis->programs[i];
    return NULL;
}

static void search_slowdowns(struct analysis *analysis, const struct model *model)
{
    for (const struct target *target = analysis->targets;
         target < analysis->targets + analysis->length; target++)
        if (target->entity && !grouping_is_cpus(target->grouping))
            slowdown_list_search(&analysis->slowdowns, target, program_of(analysis, target), model);
    for (size_t i = 0; i < analysis->program_count; i++)
        slowdown_list_search(&analysis->slowdowns, &analysis->programs[i], NULL, model);
}

struct pass {
    struct analysis *analysis;
    uint64_t snapshots; /* in all */
    uint64_t searched;  /* the number of the newest snapshot at the last search */
};

/*
 * The ring moves on by half its length between two searches. So each slowdown is searched for at
 * least once with enough history before it.
 */
static void visit(void *context, const struct run *run, struct model *model)
{
    struct pass *pass = context;
    struct ring *ring = &model->ring;
    add_snapshot(pass->analysis, run, ring_at(ring, 0));
    if (ring->length > SLOWDOWN_INTERVALS_MAX)
        ring_drop_oldest(ring);
    bool due = ring_oldest(ring) > 1 && ring->newest - pass->searched >= ring->length / 2;
    if (pass->analysis->finds_slowdowns && (due || ring->newest == pass->snapshots)) {
        pass->searched = ring->newest;
        search_slowdowns(pass->analysis, model);
    }
}

void analysis_add_program(struct analysis *analysis, const struct row *row)
{
    struct target program = {row->entity, GROUP_PROGRAM, false};
    for (const struct target *target = analysis->targets;
         target < analysis->targets + analysis->length; target++)
        if (row->processes == 1 && target->entity && target->grouping == GROUP_PROCESS &&
            target_has_process(&program, target->entity))
            return;
    if (analysis->program_count < ANALYSIS_TARGETS_MAX)
        analysis->programs[analysis->program_count++] = program;
}

bool analysis_has_row(const struct analysis *analysis, const struct target *target)
{
    for (size_t i = 0; i < analysis->length; i++)
        if (target == &analysis->targets[i])
            return true;
    return false;
}

void analysis_add(struct analysis *analysis, struct target target)
{
    for (size_t i = 0; i < analysis->length; i++)
        if (target.entity && analysis->targets[i].entity &&
            analysis->targets[i].entity->id == target.entity->id)
            return;
    if (analysis->length < ANALYSIS_TARGETS_MAX)
        analysis->targets[analysis->length++] = target;
    else
        analysis->overflowed = true;
}

bool analysis_run(struct analysis *analysis, const struct summary *summary, struct reader *reader,
                  struct error *error)
{
    const struct run *run = &summary->header.run;
    for (size_t i = 0; i < analysis->length; i++) {
        time_series_init(&analysis->series[i], summary->snapshots, run->event_count);
        time_series_init(&analysis->runs[i], 0, run->event_count);
    }
    bool done = summary_reread(summary, reader, analysis->finds_slowdowns ? INT64_MAX : 0, visit,
                               &(struct pass){analysis, summary->snapshots, 0}, error);
    slowdown_list_sort(&analysis->slowdowns);
    return done;
}

void analysis_free(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->length; i++) {
        time_series_free(&analysis->series[i]);
        time_series_free(&analysis->runs[i]);
        for (size_t m = 0; m < analysis->metric_count; m++)
            histogram_free(&analysis->histograms[i][m]);
    }
    slowdown_list_free(&analysis->slowdowns);
}

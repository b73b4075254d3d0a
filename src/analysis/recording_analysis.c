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
    struct cpu_mask cpus[ANALYSIS_TARGETS_MAX];
    bool busy[ANALYSIS_TARGETS_MAX];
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

static void search_slowdowns(struct analysis *analysis, const struct model *model)
{
    for (size_t i = 0; analysis->metric_count > 0 && i < analysis->length; i++)
        if (analysis->targets[i].entity && !grouping_is_cpus(analysis->targets[i].grouping))
            slowdown_list_search(&analysis->slowdowns, &analysis->targets[i], model);
}

/*
 * The ring moves on by half its length between two searches. So each slowdown is searched for at
 * least once with enough history before it.
 */
static bool follow(struct analysis *analysis, struct model *model, uint64_t snapshots,
                   struct reader *reader, struct error *error)
{
    struct ring *ring = &model->ring;
    uint64_t searched = 0;
    for (struct snapshot *snapshot;
         ring->newest < snapshots && (snapshot = summary_read(reader, error));) {
        add_snapshot(analysis, &reader_header(reader)->run, snapshot);
        model_add(model, snapshot);
        if (ring->length > SLOWDOWN_INTERVALS_MAX)
            ring_drop_oldest(ring);
        if (ring_oldest(ring) > 1 && ring->newest - searched >= ring->length / 2) {
            searched = ring->newest;
            search_slowdowns(analysis, model);
        }
    }
    search_slowdowns(analysis, model);
    return error->kind == ERROR_NONE;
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
    struct model model;
    /*
     * The totals are kept only so that a task that outlives a run gets the same id as in the
     * summary.
     */
    model_init(&model, run, analysis->metric_count ? INT64_MAX : 0, summary->runs > 1);
    for (size_t i = 0; i < analysis->length; i++) {
        time_series_init(&analysis->series[i], summary->snapshots, run->event_count);
        time_series_init(&analysis->runs[i], 0, run->event_count);
    }
    reader_carry_over(reader, model_totals(&model));
    bool done = reader_seek_time(reader, 0, error) &&
                follow(analysis, &model, summary->snapshots, reader, error);
    reader_carry_over(reader, NULL);
    model_free(&model);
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

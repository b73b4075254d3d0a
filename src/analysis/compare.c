#include "analysis/compare.h"

#include <math.h>
#include <string.h>

enum { BATCHES_LEAST = 3, BATCHES_MAX = 10 };

/* A single run on each side cannot show how much runs differ, so this much noise is assumed. */
static const double least_noise = 0.05;
static const double least_noise_of_time = 0.07;

/* A job's own phases look like changes in the machine's speed, so the drift is capped. */
static const double most_drift = 0.3;

static bool is_active(const struct time_series *series, size_t step)
{
    return time_series_counts(series, step)[EVENT_TASK_CLOCK].value > 0;
}

static bool has_living_processes(const struct side *side, size_t target)
{
    const struct rows *processes = &side->summary.model.totals->sum->processes;
    for (size_t i = 0; i < processes->length; i++) {
        const struct row *row = rows_at(processes, i);
        if (!row->exited && target_has(&side->analysis.targets[target], row))
            return true;
    }
    return false;
}

/* Whether the recording has all of the target's work, from its start to its end. */
static bool is_job(const struct side *side, size_t target)
{
    const struct time_series *series = &side->analysis.series[target];
    if (side->summary.header.launched)
        return side->summary.finished_runs > 0;
    size_t first = series->length;
    size_t last = 0;
    size_t active = 0;
    for (size_t i = 0; i < series->length; i++) {
        first = is_active(series, i) ? MIN(first, i) : first;
        last = is_active(series, i) ? i : last;
        active += is_active(series, i);
    }
    /* Work that recurs is no job: its totals grow with the length of the recording. */
    return side->summary.runs == 1 && active > 0 && first > 0 && last + 1 < series->length &&
           5 * active >= 4 * (last + 1 - first) && !has_living_processes(side, target);
}

struct sum {
    struct count counts[EVENTS_MAX];
    int64_t duration;
};

static void add_step(struct sum *sum, const struct time_series *series, size_t step)
{
    counts_add(sum->counts, time_series_counts(series, step), series->events);
    sum->duration += series->steps[step].duration;
}

static bool is_whole(const struct count *counts, struct event_mask events)
{
    FOR_EACH_EVENT (event, events)
        if (counts[event].quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL))
            return false;
    return true;
}

struct estimate {
    struct sum sum;
    struct value value;
    double variance; /* of `value` */
    size_t batches;
    size_t runs; /* of a job: the runs that were counted in full */
};

static struct value value_of(const struct metric *metric, int summed, const struct count *counts,
                             int64_t duration)
{
    if (summed == SUMMED_DURATION)
        return (struct value){.number = (double)duration};
    return summed < 0 ? metric_evaluate(metric, counts, duration)
                      : (struct value){(double)counts[summed].value, counts[summed].quality};
}

/*
 * Sums the steps in which `events` were counted in full into batches of about equal length. Returns
 * the number of batches.
 */
static size_t cut_batches(const struct time_series *series, struct event_mask events,
                          struct sum batches[BATCHES_MAX])
{
    size_t steps[TIME_SERIES_STEPS_MAX];
    size_t length = 0;
    for (size_t i = 0; i < series->length; i++)
        if (is_whole(time_series_counts(series, i), events))
            steps[length++] = i;
    size_t count = MIN(length, (size_t)BATCHES_MAX);
    memset(batches, 0, count * sizeof *batches);
    for (size_t i = 0, batch = 0; i < length; i++) {
        batch += i == (batch + 1) * length / count;
        add_step(&batches[batch], series, steps[i]);
    }
    return count;
}

/* Neighbouring intervals are correlated, so the variance comes from the means of long batches. */
static void estimate_rate(struct estimate *estimate, const struct time_series *series,
                          const struct metric *metric)
{
    struct sum batches[BATCHES_MAX];
    size_t count = cut_batches(series, metric->events, batches);
    struct moments moments = {0};
    for (const struct sum *batch = batches; batch < batches + count; batch++) {
        counts_add(estimate->sum.counts, batch->counts, series->events);
        estimate->sum.duration += batch->duration;
        moments_add(&moments, metric_evaluate(metric, batch->counts, batch->duration),
                    metric->ratio ? (double)batch->counts[EVENT_TASK_CLOCK].value
                                  : (double)batch->duration);
    }
    estimate->value = count ? metric_evaluate(metric, estimate->sum.counts, estimate->sum.duration)
                            : (struct value){.quality = QUALITY_UNDEFINED};
    estimate->variance = variance_of_mean(&moments);
    estimate->batches = moments.length;
}

/*
 * The mean of the runs that were counted in full, since part of a job's counts cannot be compared.
 * If there is no such run, the value is a lower bound, and has no batches.
 */
static void estimate_runs(struct estimate *estimate, const struct side *side, size_t target,
                          const struct metric *metric, int summed)
{
    const struct summary *summary = &side->summary;
    const struct time_series *runs = &side->analysis.runs[target];
    struct moments whole = {0};
    struct moments all = {0};
    unsigned quality_of_whole = 0;
    unsigned quality_of_all = QUALITY_PARTIAL;
    for (size_t i = 0; i < runs->length; i++) {
        struct value value =
            value_of(metric, summed, time_series_counts(runs, i), runs->steps[i].duration);
        moments_add(&all, value, 1);
        quality_of_all = quality_combine(quality_of_all, value.quality);
        /* The last step also sums all the runs that did not get a step of their own. */
        bool is_one_run = i + 1 < runs->length || runs->length == summary->runs;
        if (!is_one_run || value.quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL) ||
            summary->outcomes[i].lost_snapshots ||
            (summary->header.launched && !summary->outcomes[i].finished))
            continue;
        add_step(&estimate->sum, runs, i);
        moments_add(&whole, value, 1);
        quality_of_whole |= value.quality;
    }
    estimate->runs = whole.length;
    if (whole.length == 0) {
        estimate->value =
            (struct value){quality_known(quality_of_all) ? all.mean : 0, quality_of_all};
        return;
    }
    estimate->value = (struct value){whole.mean, quality_of_whole};
    estimate->variance = whole.length < BATCHES_LEAST ? 0 : variance_of_mean(&whole);
    estimate->batches = MAX(whole.length, (size_t)BATCHES_LEAST);
}

/*
 * A shared or throttled CPU changes its speed for seconds at a time, so a whole run can be off by
 * as much as its parts differ. Returns that difference as a share, judged by the CPU time for each
 * unit of work, or 0 if it is unknown.
 */
static double drift_of(const struct time_series *series, const struct run *run)
{
    enum { WORK_LEAST = 500, DEVIATIONS = 5 };
    int work =
        run_find_event(run, run_can_count(run, "instructions") ? "instructions" : "page_faults");
    struct sum batches[BATCHES_MAX];
    size_t count = work < 0 ? 0 : cut_batches(series, (struct event_mask){0}, batches);
    struct moments moments = {0};
    for (const struct sum *batch = batches; batch < batches + count; batch++) {
        double time = (double)batch->counts[EVENT_TASK_CLOCK].value;
        double done = (double)batch->counts[work].value;
        if (done >= WORK_LEAST)
            moments_add(&moments, (struct value){.number = time / done}, time);
    }
    return moments.length < BATCHES_LEAST
               ? 0
               : fmin(DEVIATIONS * sqrt(moments.squares / moments.weight) / moments.mean,
                      most_drift);
}

/* The least noise to assume, as a share. A small count varies by about its square root. */
static double floor_of(const struct estimate estimates[SIDES], const struct run *run,
                       struct event_mask events, double drift)
{
    double share = least_noise;
    FOR_EACH_EVENT (event, events) {
        uint64_t most = MAX(estimates[BEFORE].sum.counts[event].value,
                            estimates[AFTER].sum.counts[event].value);
        bool is_time =
            run->events[event].in_nanoseconds || (int)event == run_find_event(run, "cycles");
        share = fmax(share, is_time ? fmax(least_noise_of_time, drift)
                                    : 4 * sqrt(2 / (double)MAX(most, 1)));
    }
    return share;
}

static bool have_same_meaning(const struct run *before, const struct run *after,
                              struct event_mask events)
{
    FOR_EACH_EVENT (event, events) {
        const struct run_event *a = &before->events[event];
        const struct run_event *b = &after->events[event];
        if (strcmp(a->bound_to, b->bound_to) != 0 || strcmp(a->cache, b->cache) != 0)
            return false;
    }
    return true;
}

/* A target without work in a recording may merely have been outside that recording's scope. */
static bool may_be_left_out(const struct compared_target *compared, int side,
                            const struct estimate *estimate)
{
    const struct side *sides = compared->sides;
    return sides[side].summary.header.run.partial_scope &&
           (!compared->job || estimate->batches > 0) &&
           estimate->sum.counts[EVENT_TASK_CLOCK].value == 0 &&
           strcmp(machine_info_fact(&sides[BEFORE].summary.header.machine, "scope"),
                  machine_info_fact(&sides[AFTER].summary.header.machine, "scope")) != 0;
}

struct compared_target compare_prepare(const struct side *sides, size_t target)
{
    struct compared_target compared = {
        .sides = sides,
        .target = target,
        .job = is_job(&sides[BEFORE], target) && is_job(&sides[AFTER], target),
    };
    for (const struct side *side = sides; side < sides + SIDES; side++)
        compared.drift = fmax(compared.drift,
                              drift_of(&side->analysis.series[target], &side->summary.header.run));
    return compared;
}

static enum unknown_reason find_obstacle(const struct compared_target *compared,
                                         const struct metric *metric,
                                         const struct estimate estimates[SIDES])
{
    const struct run *before = &compared->sides[BEFORE].summary.header.run;
    const struct run *after = &compared->sides[AFTER].summary.header.run;
    if (metric_missing_event(metric, before) || metric_missing_event(metric, after))
        return UNKNOWN_NOT_COUNTED;
    if (!have_same_meaning(before, after, metric->events))
        return UNKNOWN_DIFFERENT_EVENTS;
    if (MIN(estimates[BEFORE].batches, estimates[AFTER].batches) < BATCHES_LEAST)
        return compared->job ? UNKNOWN_NO_WHOLE_RUN : UNKNOWN_FEW_INTERVALS;
    return quality_known(estimates[BEFORE].value.quality | estimates[AFTER].value.quality)
               ? UNKNOWN_NONE
               : UNKNOWN_NOT_COUNTED;
}

static struct comparison compare(const struct compared_target *compared,
                                 const struct metric *metric, int summed)
{
    const struct side *sides = compared->sides;
    const struct run *run = &sides[BEFORE].summary.header.run;
    struct comparison comparison = {.summed = summed};
    struct difference *difference = &comparison.difference;
    struct estimate estimates[SIDES] = {0};
    for (int i = 0; i < SIDES; i++) {
        if (compared->job)
            estimate_runs(&estimates[i], &sides[i], compared->target, metric, comparison.summed);
        else
            estimate_rate(&estimates[i], &sides[i].analysis.series[compared->target], metric);
        if (may_be_left_out(compared, i, &estimates[i]))
            estimates[i].value = (struct value){.quality = QUALITY_NOT_ATTACHED};
        difference->values[i] = estimates[i].value;
        comparison.runs_left_out[i] = compared->job ? sides[i].summary.runs - estimates[i].runs : 0;
    }
    comparison.why_unknown = find_obstacle(compared, metric, estimates);
    if (comparison.why_unknown)
        return comparison;
    double before = difference->values[BEFORE].number;
    double after = difference->values[AFTER].number;
    /* Enough runs of a job show by themselves how much runs differ. */
    bool repeated = MIN(estimates[BEFORE].runs, estimates[AFTER].runs) >= BATCHES_LEAST;
    double least = floor_of(estimates, run, metric->events, repeated ? 0 : compared->drift);
    double margin =
        margin_of((struct error_term[]){{estimates[BEFORE].variance, estimates[BEFORE].batches},
                                        {estimates[AFTER].variance, estimates[AFTER].batches}},
                  SIDES);
    difference->margin = fmax(margin, least * fabs(before != 0 ? before : after));
    difference_judge(difference);
    return comparison;
}

struct comparison compare_metric(const struct compared_target *compared,
                                 const struct metric *metric)
{
    bool single = event_mask_count(metric->events) == 1 && !metric->ratio;
    return compare(compared, metric,
                   compared->job && single ? (int)event_mask_next(metric->events, 0) : SUMMED_NONE);
}

/* Wall time has the same floor as CPU time. */
struct comparison compare_wall_time(const struct compared_target *compared)
{
    struct metric cpu_time = metric_of_rate(EVENT_TASK_CLOCK);
    return compare(compared, &cpu_time, SUMMED_DURATION);
}

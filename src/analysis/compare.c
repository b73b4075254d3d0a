#include "analysis/compare.h"

#include <math.h>
#include <string.h>

enum { BATCHES_LEAST = 3, BATCHES_MAX = 10 };

/* One run on each side cannot show how much runs differ, so this much is taken for granted. */
static const double least_noise = 0.05;
static const double least_noise_of_time = 0.07;

/* A job's phases look like changes of the machine's speed, so no more than this is put down to
 * those. */
static const double most_drift = 0.3;

static bool is_active(const struct time_series *course, size_t step)
{
    return time_series_counts(course, step)[EVENT_TASK_CLOCK].value > 0;
}

static bool has_survivors(const struct side *side, size_t target)
{
    const struct rows *processes = &side->summary.model.totals->sum->processes;
    for (size_t i = 0; i < processes->length; i++) {
        const struct row *row = rows_at(processes, i);
        if (!row->exited && target_has(&side->analysis.targets[target], row))
            return true;
    }
    return false;
}

/* Whether the recording has all of its work, from start to end. */
static bool is_job(const struct side *side, size_t target)
{
    const struct time_series *course = &side->analysis.courses[target];
    if (side->summary.header.launched)
        return side->summary.finished_runs > 0;
    size_t first = course->length;
    size_t last = 0;
    size_t active = 0;
    for (size_t i = 0; i < course->length; i++) {
        first = is_active(course, i) ? MIN(first, i) : first;
        last = is_active(course, i) ? i : last;
        active += is_active(course, i);
    }
    /* What comes again and again has totals that grow with the recording's length. */
    return side->summary.runs == 1 && active > 0 && first > 0 && last + 1 < course->length &&
           5 * active >= 4 * (last + 1 - first) && !has_survivors(side, target);
}

struct sum {
    struct count counts[EVENTS_MAX];
    int64_t duration;
};

static void add_step(struct sum *sum, const struct time_series *course, size_t step)
{
    counts_add(sum->counts, time_series_counts(course, step), course->events);
    sum->duration += course->steps[step].duration;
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
    double variance; /* of that value */
    size_t batches;
    size_t runs; /* of a job, that were counted whole */
};

/* How much values that were added one by one differ. */
struct scatter {
    size_t length;
    double weight;
    double mean;
    double squares;
};

static void scatter_add(struct scatter *scatter, struct value value, double weight)
{
    if (!quality_known(value.quality) || weight <= 0)
        return;
    double away = value.number - scatter->mean;
    scatter->length++;
    scatter->weight += weight;
    scatter->mean += away * weight / scatter->weight;
    scatter->squares += weight * away * (value.number - scatter->mean);
}

static double variance_of_mean(const struct scatter *scatter)
{
    return scatter->length > 1 ? scatter->squares / scatter->weight / (double)(scatter->length - 1)
                               : 0;
}

static struct value value_of(const struct metric *metric, int summed, const struct count *counts,
                             int64_t duration)
{
    return summed < 0 ? metric_evaluate(metric, counts, duration)
                      : (struct value){(double)counts[summed].value, counts[summed].quality};
}

/*
 * Sums the steps in which `events` are whole into a few batches of about equal length. Returns how
 * many.
 */
static size_t cut_batches(const struct time_series *course, struct event_mask events,
                          struct sum batches[BATCHES_MAX])
{
    size_t steps[TIME_SERIES_STEPS_MAX];
    size_t length = 0;
    for (size_t i = 0; i < course->length; i++)
        if (is_whole(time_series_counts(course, i), events))
            steps[length++] = i;
    size_t count = MIN(length, (size_t)BATCHES_MAX);
    memset(batches, 0, count * sizeof *batches);
    for (size_t i = 0, batch = 0; i < length; i++) {
        batch += i == (batch + 1) * length / count;
        add_step(&batches[batch], course, steps[i]);
    }
    return count;
}

/* Neighbouring intervals are alike, so the variance is that of the means of a few long batches. */
static void estimate_rate(struct estimate *estimate, const struct time_series *course,
                          const struct metric *metric)
{
    struct sum batches[BATCHES_MAX];
    size_t count = cut_batches(course, metric->events, batches);
    struct scatter scatter = {0};
    for (const struct sum *batch = batches; batch < batches + count; batch++) {
        counts_add(estimate->sum.counts, batch->counts, course->events);
        estimate->sum.duration += batch->duration;
        scatter_add(&scatter, metric_evaluate(metric, batch->counts, batch->duration),
                    metric->ratio ? (double)batch->counts[EVENT_TASK_CLOCK].value
                                  : (double)batch->duration);
    }
    estimate->value = count ? metric_evaluate(metric, estimate->sum.counts, estimate->sum.duration)
                            : (struct value){.quality = QUALITY_UNDEFINED};
    estimate->variance = variance_of_mean(&scatter);
    estimate->batches = scatter.length;
}

/*
 * The mean of the runs that were counted whole, since a part of a job's counts says nothing. If
 * there is no such run, the value is a lower bound, and has no batches.
 */
static void estimate_runs(struct estimate *estimate, const struct side *side, size_t target,
                          const struct metric *metric, int summed)
{
    const struct summary *summary = &side->summary;
    const struct time_series *runs = &side->analysis.runs[target];
    struct scatter whole = {0};
    struct scatter all = {0};
    unsigned quality_of_whole = 0;
    unsigned quality_of_all = QUALITY_PARTIAL;
    for (size_t i = 0; i < runs->length; i++) {
        struct value value =
            value_of(metric, summed, time_series_counts(runs, i), runs->steps[i].duration);
        scatter_add(&all, value, 1);
        quality_of_all = quality_combine(quality_of_all, value.quality);
        /* The last step also has the runs for which there was no room. */
        bool is_one_run = i + 1 < runs->length || runs->length == summary->runs;
        if (!is_one_run || value.quality & (QUALITY_UNKNOWN | QUALITY_PARTIAL) ||
            summary->coverage[i].lost_snapshots ||
            (summary->header.launched && !summary->coverage[i].finished))
            continue;
        add_step(&estimate->sum, runs, i);
        scatter_add(&whole, value, 1);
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
 * as much as its parts are. Returns that share, by the CPU time for each unit of work; 0 if
 * unknown.
 */
static double drift_of(const struct time_series *course, const struct run *run)
{
    enum { WORK_LEAST = 500, DEVIATIONS = 5 };
    int work =
        run_find_event(run, run_can_count(run, "instructions") ? "instructions" : "page_faults");
    struct sum batches[BATCHES_MAX];
    size_t count = work < 0 ? 0 : cut_batches(course, (struct event_mask){0}, batches);
    struct scatter scatter = {0};
    for (const struct sum *batch = batches; batch < batches + count; batch++) {
        double time = (double)batch->counts[EVENT_TASK_CLOCK].value;
        double done = (double)batch->counts[work].value;
        if (done >= WORK_LEAST)
            scatter_add(&scatter, (struct value){.number = time / done}, time);
    }
    return scatter.length < BATCHES_LEAST
               ? 0
               : fmin(DEVIATIONS * sqrt(scatter.squares / scatter.weight) / scatter.mean,
                      most_drift);
}

/* Welch's test at 99.5%. The polynomial is within 2% of Student's quantile. */
static double margin_of(const struct estimate estimates[SIDES])
{
    double variance = estimates[BEFORE].variance + estimates[AFTER].variance;
    double spread = 0;
    for (int i = 0; i < SIDES && variance > 0; i++)
        spread += pow(estimates[i].variance / variance, 2) / (double)(estimates[i].batches - 1);
    return (2.81 + 6.3 * spread + 17 * pow(spread, 2) + 62 * pow(spread, 4)) * sqrt(variance);
}

/* As a share. A small count varies by its square root, whatever causes it. */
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

static bool mean_the_same(const struct run *before, const struct run *after,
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

/* Having no work in a recording says nothing of what that did not count. */
static bool may_be_left_out(const struct compared_target *pairing, int side,
                            const struct estimate *estimate)
{
    const struct side *sides = pairing->sides;
    return sides[side].summary.header.run.narrow && (!pairing->job || estimate->batches > 0) &&
           estimate->sum.counts[EVENT_TASK_CLOCK].value == 0 &&
           strcmp(machine_info_fact(&sides[BEFORE].summary.header.environment, "scope"),
                  machine_info_fact(&sides[AFTER].summary.header.environment, "scope")) != 0;
}

struct compared_target compare_prepare(const struct side *sides, size_t target)
{
    struct compared_target pairing = {
        .sides = sides,
        .target = target,
        .job = is_job(&sides[BEFORE], target) && is_job(&sides[AFTER], target),
    };
    for (const struct side *side = sides; side < sides + SIDES; side++)
        pairing.drift = fmax(pairing.drift,
                             drift_of(&side->analysis.courses[target], &side->summary.header.run));
    return pairing;
}

static enum obstacle find_obstacle(const struct compared_target *pairing,
                                   const struct metric *metric,
                                   const struct estimate estimates[SIDES])
{
    const struct run *before = &pairing->sides[BEFORE].summary.header.run;
    const struct run *after = &pairing->sides[AFTER].summary.header.run;
    if (metric_missing_event(metric, before) || metric_missing_event(metric, after))
        return OBSTACLE_NOT_COUNTED;
    if (!mean_the_same(before, after, metric->events))
        return OBSTACLE_UNLIKE_EVENTS;
    if (MIN(estimates[BEFORE].batches, estimates[AFTER].batches) < BATCHES_LEAST)
        return pairing->job ? OBSTACLE_NO_WHOLE_RUN : OBSTACLE_FEW_INTERVALS;
    return quality_known(estimates[BEFORE].value.quality | estimates[AFTER].value.quality)
               ? OBSTACLE_NONE
               : OBSTACLE_NOT_COUNTED;
}

struct comparison compare_metric(const struct compared_target *pairing, const struct metric *metric)
{
    const struct side *sides = pairing->sides;
    const struct run *run = &sides[BEFORE].summary.header.run;
    bool single = event_mask_count(metric->events) == 1 && !metric->ratio;
    struct comparison comparison = {
        .summed = pairing->job && single ? (int)event_mask_next(metric->events, 0) : -1};
    struct estimate estimates[SIDES] = {0};
    for (int i = 0; i < SIDES; i++) {
        if (pairing->job)
            estimate_runs(&estimates[i], &sides[i], pairing->target, metric, comparison.summed);
        else
            estimate_rate(&estimates[i], &sides[i].analysis.courses[pairing->target], metric);
        if (may_be_left_out(pairing, i, &estimates[i]))
            estimates[i].value = (struct value){.quality = QUALITY_NOT_ATTACHED};
        comparison.values[i] = estimates[i].value;
        comparison.runs_left_out[i] = pairing->job ? sides[i].summary.runs - estimates[i].runs : 0;
    }
    comparison.obstacle = find_obstacle(pairing, metric, estimates);
    if (comparison.obstacle)
        return comparison;
    double before = comparison.values[BEFORE].number;
    double after = comparison.values[AFTER].number;
    /* Enough runs of a job show by themselves how much runs differ. */
    bool repeated = MIN(estimates[BEFORE].runs, estimates[AFTER].runs) >= BATCHES_LEAST;
    double least = floor_of(estimates, run, metric->events, repeated ? 0 : pairing->drift);
    comparison.noise = fmax(margin_of(estimates), least * fabs(before != 0 ? before : after));
    comparison.verdict = fabs(after - before) <= comparison.noise ? VERDICT_SAME
                         : after > before                         ? VERDICT_HIGHER
                                                                  : VERDICT_LOWER;
    return comparison;
}

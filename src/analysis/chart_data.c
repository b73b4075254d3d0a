#include "analysis/chart_data.h"

#include <math.h>

enum { MARGIN_INTERVALS_MIN = 20 };

static void add_series(struct chart_data *chart, const struct target *target, enum figure figure,
                       bool is_cause)
{
    struct chart_series *series = &chart->series[chart->length++];
    series->target = *target;
    series->figure = figure;
    series->is_cause = is_cause;
}

static void add_cause(struct chart_data *chart, const struct slowdown_entry *slowdown)
{
    static const enum figure losses[] = {[CAUSE_QUOTA] = FIGURE_QUOTA,
                                         [CAUSE_IO] = FIGURE_IO,
                                         [CAUSE_INTERRUPTS] = FIGURE_INTERRUPTS,
                                         [CAUSE_STEAL] = FIGURE_STEAL};
    const struct suspect *suspect = &slowdown->suspects[0];
    enum cause_kind kind = slowdown->cause.kind;
    if (kind == CAUSE_CACHE)
        add_series(chart, &suspect->target, FIGURE_MISSES, true);
    else if (kind == CAUSE_NEIGHBOUR)
        add_series(chart, &suspect->target,
                   quality_known(suspect->activity.during.quality) ? FIGURE_CPU : FIGURE_TAKEN,
                   true);
    else if (kind != CAUSE_UNKNOWN)
        add_series(chart, slowdown->victim, losses[kind], true);
}

static void plan_incident(struct chart_data *chart, const struct incident *incident,
                          struct period recorded)
{
    const struct slowdown_entry *slowdown = incident->explained;
    int64_t margin = MAX(incident->period.end - incident->period.start,
                         MARGIN_INTERVALS_MIN * slowdown->interval);
    chart->period = (struct period){MAX(incident->period.start - margin, recorded.start),
                                    MIN(incident->period.end + margin, recorded.end)};
    add_series(chart, slowdown->victim, FIGURE_CPU, false);
    add_series(chart, slowdown->victim, slowdown->kind == SLOWDOWN_IPC ? FIGURE_IPC : FIGURE_WAIT,
               false);
    add_cause(chart, slowdown);
}

static struct count count_of(const struct target_counts *sum, const struct run *run,
                             const char *event)
{
    int index = run_find_event(run, event);
    return index < 0 ? (struct count){.quality = QUALITY_UNSUPPORTED} : sum->counts[index];
}

static struct count taken_by(const struct target *runner, const struct target *waiter,
                             const struct contention *contention)
{
    struct count taken = {0, contention->measured ? QUALITY_PARTIAL : QUALITY_UNSUPPORTED};
    for (size_t i = 0; i < contention->length; i++) {
        const struct contention_pair *pair = &contention->pairs[i];
        if (target_has_process(waiter, pair->waiter) && target_has_process(runner, pair->runner))
            taken.value += pair->time;
    }
    return taken;
}

/* The kernel's tick gives these two only for whole CPUs, unless interrupts are traced. */
static struct count lost_on_cpu(const struct chart_series *series, const struct target_counts *sum,
                                const struct run *run, const struct snapshot *snapshot)
{
    struct busy_time_events events = busy_time_events_of(run);
    struct busy_time busy;
    if (!busy_time_of(&busy, &series->target, sum, &events, snapshot))
        return (struct count){.quality = QUALITY_UNSUPPORTED};
    bool steal = series->figure == FIGURE_STEAL;
    return (struct count){(uint64_t)busy.lost[steal ? LOSS_STEAL : LOSS_INTERRUPTS],
                          steal || !busy.interrupts_traced ? QUALITY_SCALED : 0};
}

static struct chart_step measure(const struct chart_data *chart, const struct chart_series *series,
                                 const struct run *run, const struct snapshot *snapshot)
{
    static const char *const events[] = {
        [FIGURE_CPU] = "task_clock",       [FIGURE_WAIT] = "wait_time",
        [FIGURE_IPC] = "instructions",     [FIGURE_MISSES] = "cache_misses",
        [FIGURE_QUOTA] = "throttled_time", [FIGURE_IO] = "io_wait_time"};
    enum figure figure = series->figure;
    struct target_counts sum;
    target_sum(&series->target, run, snapshot, &sum);
    struct count count =
        figure == FIGURE_TAKEN
            ? taken_by(&series->target, &chart->series[0].target, &snapshot->contention)
        : figure >= FIGURE_INTERRUPTS ? lost_on_cpu(series, &sum, run, snapshot)
                                      : count_of(&sum, run, events[figure]);
    if (figure == FIGURE_IPC) {
        struct count cycles = count_of(&sum, run, "cycles");
        unsigned quality = quality_combine(count.quality, cycles.quality);
        return (struct chart_step){(double)count.value, (double)cycles.value,
                                   quality | (quality & QUALITY_PARTIAL ? QUALITY_NO_BOUND : 0)};
    }
    return (struct chart_step){(double)count.value,
                               (double)snapshot->duration /
                                   (figure == FIGURE_MISSES ? (double)SECOND : 100),
                               count.quality};
}

/* An interval is shared out among the steps that it overlaps. */
static void add_to_chart(struct chart_data *chart, const struct run *run,
                         const struct snapshot *snapshot)
{
    double scale = CHART_STEPS / (double)MAX(chart->period.end - chart->period.start, 1);
    double end = (double)(snapshot->time - chart->period.start) * scale;
    double start = end - (double)MAX(snapshot->duration, 1) * scale;
    if (end <= 0 || start >= CHART_STEPS)
        return;
    for (struct chart_series *series = chart->series; series < chart->series + chart->length;
         series++) {
        struct chart_step whole = measure(chart, series, run, snapshot);
        for (int i = (int)fmax(start, 0); i < CHART_STEPS && i < end; i++) {
            struct chart_step *step = &series->steps[i];
            bool known = quality_known(whole.quality);
            double share = known ? (fmin(end, i + 1) - fmax(start, i)) / (end - start) : 0;
            step->amount += share * whole.amount;
            step->extent += share * whole.extent;
            step->quality |= known ? whole.quality : QUALITY_SCALED;
        }
    }
}

static void add_snapshot(void *context, const struct run *run, struct model *model)
{
    struct report_charts *charts = context;
    add_to_chart(&charts->whole, run, ring_at(&model->ring, 0));
    for (size_t i = 0; i < charts->length; i++)
        add_to_chart(&charts->incidents[i], run, ring_at(&model->ring, 0));
}

bool report_charts_fill(struct report_charts *charts, const struct incidents *incidents,
                        const struct summary *summary, struct reader *reader, struct error *error)
{
    const struct run *run = &summary->header.run;
    const struct target total = {0};
    charts->whole.period = summary->period;
    add_series(&charts->whole, &total, FIGURE_CPU, false);
    if (run_can_count(run, "wait_time"))
        add_series(&charts->whole, &total, FIGURE_WAIT, false);
    if (run_can_count(run, "cycles"))
        add_series(&charts->whole, &total, FIGURE_IPC, false);
    charts->length = MIN(incidents->length, (size_t)CHARTED_INCIDENTS_MAX);
    for (size_t i = 0; i < charts->length; i++)
        plan_incident(&charts->incidents[i], &incidents->items[i], summary->period);
    return summary_reread(summary, reader, 0, add_snapshot, charts, error);
}

struct value chart_step_value(const struct chart_step *step)
{
    return step->extent > 0 ? (struct value){step->amount / step->extent, step->quality}
                            : (struct value){.quality = QUALITY_UNDEFINED};
}

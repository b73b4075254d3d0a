#include "output/report/findings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "output/report/slowdowns.h"

enum { CHANGES_MAX = 20, OVERLAPS_MAX = 10 };

static void write_metric(struct page *page, const struct column *column)
{
    char heading[NAME_SIZE];
    format_heading(heading, column, AMOUNTS_RATES, GROUP_PROCESS);
    page_text_as(page, NAME("metric", "METRIC"), column->name, heading);
}

static void write_percentiles(struct page *page, const struct analysis *analysis,
                              const struct column *const *columns)
{
    static const struct {
        struct page_name name;
        double share;
    } percentiles[] = {{{"p5", "P5"}, 0.05},   {{"p25", "P25"}, 0.25}, {{"p50", "P50"}, 0.5},
                       {{"p75", "P75"}, 0.75}, {{"p95", "P95"}, 0.95}, {{"p99", "P99"}, 0.99}};
    page_open_table(
        page, NAME("percentiles", "Percentiles, over the intervals in which each row was busy"));
    for (size_t m = 0; m < analysis->metric_count; m++) {
        for (size_t i = 0; i < analysis->length; i++) {
            const struct histogram *histogram = &analysis->histograms[i][m];
            if (histogram->length == 0)
                continue;
            page_open_row(page);
            write_metric(page, columns[m]);
            for (size_t p = 0; p < COUNT_OF(percentiles); p++)
                page_value(page, percentiles[p].name, columns[m]->unit,
                           histogram_percentile(histogram, percentiles[p].share));
            page_count(page, NAME("intervals", "INTERVALS"), histogram->length);
            page_target(page, NAME("who", "WHO"), &analysis->targets[i]);
            page_close_row(page);
        }
    }
    page_close_table(page, "None of these columns was counted.");
}

struct change {
    struct shift shift;
    size_t target;
    size_t metric;
};

static int by_weight(const void *a, const void *b)
{
    return COMPARE(((const struct change *)b)->shift.weight,
                   ((const struct change *)a)->shift.weight);
}

static int by_time(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    if (a->shift.time != b->shift.time)
        return COMPARE(a->shift.time, b->shift.time);
    return a->target != b->target ? COMPARE(a->target, b->target) : COMPARE(a->metric, b->metric);
}

/* Keeps the CHANGES_MAX largest changes, in order of time. Returns how many were found in all. */
static size_t find_changes(const struct analysis *analysis, const struct column *const *columns,
                           struct change changes[CHANGES_MAX + 1])
{
    size_t found = 0;
    for (size_t i = 0; i < analysis->length * analysis->metric_count; i++) {
        struct shift shifts[TIME_SERIES_STEPS_MAX];
        struct change change = {.target = i / analysis->metric_count,
                                .metric = i % analysis->metric_count};
        const struct column *column = columns[change.metric];
        double min_change = column->unit == UNIT_PERCENT  ? 10
                            : column->unit == UNIT_EVENTS ? 1000
                                                          : 0;
        size_t length = time_series_shifts(&analysis->series[change.target], &column->metric,
                                           min_change, shifts);
        for (size_t j = 0; j < length; j++) {
            change.shift = shifts[j];
            changes[MIN(found, (size_t)CHANGES_MAX)] = change;
            if (++found > CHANGES_MAX)
                qsort(changes, CHANGES_MAX + 1, sizeof change, by_weight);
        }
    }
    qsort(changes, MIN(found, (size_t)CHANGES_MAX), sizeof changes[0], by_time);
    return found;
}

static void write_changes(struct page *page, const struct analysis *analysis,
                          const struct column *const *columns)
{
    struct change changes[CHANGES_MAX + 1];
    size_t found = find_changes(analysis, columns, changes);
    page_open_table(page, NAME("changes", "When behaviour changed"));
    for (size_t i = 0; i < MIN(found, (size_t)CHANGES_MAX); i++) {
        const struct change *change = &changes[i];
        const struct column *column = columns[change->metric];
        page_open_row(page);
        page_time(page, NAME("time", "TIME"), change->shift.time);
        write_metric(page, column);
        page_value(page, NAME("before", "FROM"), column->unit, change->shift.before);
        page_value(page, NAME("after", "TO"), column->unit, change->shift.after);
        page_target(page, NAME("who", "WHO"), &analysis->targets[change->target]);
        page_close_row(page);
    }
    page_close_table(page, "No lasting change stands out.");
    if (found > CHANGES_MAX)
        page_note(page, NOTE_REMARK,
                  "These are the largest of %zu changes. Use --from and --to to see others.",
                  found);
    if (found > 0 && analysis->series[0].stride > 1)
        page_note(page, NOTE_REMARK, "The times are to the nearest %" PRIu64 " intervals.",
                  analysis->series[0].stride);
}

static void write_cpus(struct page *page, struct page_name name, const struct cpu_mask *cpus,
                       bool may_be_none)
{
    char text[1024];
    cpu_mask_format(text, sizeof text, cpus);
    page_text(page, name, text[0] || !may_be_none ? text : "none");
}

static int by_duration(const void *a, const void *b)
{
    return COMPARE((*(const struct overlap *const *)b)->duration,
                   (*(const struct overlap *const *)a)->duration);
}

static void write_overlaps(struct page *page, const struct analysis *analysis,
                           const struct run *run)
{
    enum { PAIRS = ANALYSIS_TARGETS_MAX * ANALYSIS_TARGETS_MAX };
    const struct overlap *sorted[PAIRS];
    for (size_t i = 0; i < PAIRS; i++)
        sorted[i] = &analysis->overlaps[i / ANALYSIS_TARGETS_MAX][i % ANALYSIS_TARGETS_MAX];
    qsort(sorted, PAIRS, sizeof sorted[0], by_duration);
    page_open_table(page, NAME("overlaps", "Busy at the same time"));
    for (size_t i = 0; i < OVERLAPS_MAX && sorted[i]->duration > 0; i++) {
        const struct overlap *overlap = sorted[i];
        page_open_row(page);
        page_duration(page, NAME("duration", "FOR"), overlap->duration);
        page_time(page, NAME("start", "BETWEEN"), overlap->period.start);
        page_time(page, NAME("end", "AND"), overlap->period.end);
        page_target(page, NAME("first", "ONE"), &analysis->targets[overlap->targets[0]]);
        write_cpus(page, NAME("first_cpus", "ON"), &overlap->cpus[0], false);
        page_target(page, NAME("second", "OTHER"), &analysis->targets[overlap->targets[1]]);
        write_cpus(page, NAME("second_cpus", "ON"), &overlap->cpus[1], false);
        write_cpus(page, NAME("shared_cpus", "BOTH ON"), &overlap->shared, true);
        page_close_row(page);
    }
    page_close_table(page, "No two of the largest consumers were busy at the same time.");
    if (sorted[0]->duration > 0 && !run->per_cpu)
        page_note(page, NOTE_REMARK,
                  "This engine knows only the CPU that a task was last seen on in each interval.");
}

void findings_write(struct page *page, const struct side *side, const struct column *const *columns)
{
    write_percentiles(page, &side->analysis, columns);
    write_changes(page, &side->analysis, columns);
    write_overlaps(page, &side->analysis, &side->summary.header.run);
    slowdowns_write(page, &side->analysis);
}

/* What the study of a recording found: percentiles, changes, overlaps and slowdowns. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/report/report.h"
#include "util/text.h"

enum { SHIFTS_MAX = 20, OVERLAPS_MAX = 10 };

static void write_metric(struct page *page, const struct column *column)
{
    char heading[NAME_SIZE];
    format_heading(heading, column, AMOUNTS_RATES, GROUP_PROCESS);
    page_term(page, NAME("metric", "METRIC"), column->name, heading);
}

static void write_percentiles(struct page *page, const struct report *report)
{
    static const struct {
        struct name name;
        double share;
    } marks[] = {{{"p5", "P5"}, 0.05},   {{"p25", "P25"}, 0.25}, {{"p50", "P50"}, 0.5},
                 {{"p75", "P75"}, 0.75}, {{"p95", "P95"}, 0.95}, {{"p99", "P99"}, 0.99}};
    const struct analysis *analysis = &report->side->analysis;
    page_open_table(page,
                    NAME("percentiles", "Percentiles, of the intervals in which each was busy"));
    for (size_t m = 0; m < analysis->metric_count; m++) {
        for (size_t i = 0; i < analysis->length; i++) {
            const struct histogram *spread = &analysis->histograms[i][m];
            if (spread->length == 0)
                continue;
            page_open_row(page);
            write_metric(page, report->analysed[m]);
            for (size_t mark = 0; mark < COUNT_OF(marks); mark++)
                page_value(page, marks[mark].name, report->analysed[m]->unit,
                           histogram_percentile(spread, marks[mark].share));
            page_count(page, NAME("intervals", "INTERVALS"), spread->length);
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

/* Keeps the weightiest. Returns how many there were. */
static size_t gather_changes(const struct report *report, struct change changes[SHIFTS_MAX + 1])
{
    const struct analysis *analysis = &report->side->analysis;
    size_t found = 0;
    for (size_t i = 0; i < analysis->length * analysis->metric_count; i++) {
        struct shift shifts[TIME_SERIES_STEPS_MAX];
        struct change change = {.target = i / analysis->metric_count,
                                .metric = i % analysis->metric_count};
        const struct column *column = report->analysed[change.metric];
        double least = column->unit == UNIT_PERCENT ? 10 : column->unit == UNIT_EVENTS ? 1000 : 0;
        size_t length =
            time_series_shifts(&analysis->courses[change.target], &column->metric, least, shifts);
        for (size_t j = 0; j < length; j++) {
            change.shift = shifts[j];
            changes[MIN(found, (size_t)SHIFTS_MAX)] = change;
            if (++found > SHIFTS_MAX)
                qsort(changes, SHIFTS_MAX + 1, sizeof change, by_weight);
        }
    }
    qsort(changes, MIN(found, (size_t)SHIFTS_MAX), sizeof changes[0], by_time);
    return found;
}

static void write_changes(struct page *page, const struct report *report)
{
    const struct analysis *analysis = &report->side->analysis;
    struct change changes[SHIFTS_MAX + 1];
    size_t found = gather_changes(report, changes);
    page_open_table(page, NAME("changes", "When behaviour changed"));
    for (const struct change *change = changes; change < changes + MIN(found, (size_t)SHIFTS_MAX);
         change++) {
        const struct column *column = report->analysed[change->metric];
        page_open_row(page);
        page_time(page, NAME("time", "TIME"), change->shift.time);
        write_metric(page, column);
        page_value(page, NAME("before", "FROM"), column->unit, change->shift.before);
        page_value(page, NAME("after", "TO"), column->unit, change->shift.after);
        page_target(page, NAME("who", "WHO"), &analysis->targets[change->target]);
        page_close_row(page);
    }
    page_close_table(page, "No lasting change stands out.");
    if (found > SHIFTS_MAX)
        page_note(page, "These are the largest of %zu. --from and --to look closer.", found);
    if (found > 0 && analysis->courses[0].stride > 1)
        page_note(page, "The times are to the nearest %" PRIu64 " intervals.",
                  analysis->courses[0].stride);
}

static void write_cpus(struct page *page, struct name name, const struct cpu_mask *cpus,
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

static void write_overlaps(struct page *page, const struct report *report)
{
    enum { PAIRS = ANALYSIS_TARGETS_MAX * ANALYSIS_TARGETS_MAX };
    const struct analysis *analysis = &report->side->analysis;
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
    page_close_table(page, "No two of the largest were.");
    if (page->rows > 0 && !report->side->summary.header.run.per_cpu)
        page_note(page,
                  "This engine knows only the CPU that a task was last seen on in each interval.");
}

static void name_suspects(struct page *page, const struct slowdown_entry *fall)
{
    char names[NOTICE_SIZE] = "";
    for (size_t i = 0; i < fall->suspect_count; i++) {
        char name[NOTICE_SIZE];
        format_target(name, sizeof name, &fall->suspects[i].target);
        text_append(names, sizeof names, "%s%s r=%.2f", i ? ", " : "", name,
                    fall->suspects[i].correlation);
    }
    page_text(page, NAME(NULL, "WHAT ROSE WITH IT"), names);
}

/* A page has one table under way, so the one within a row takes a page of its own. */
static void list_suspects(struct buffer *out, const struct slowdown_entry *fall)
{
    struct page page = {.out = out, .json = true};
    page_open_table(&page, NAME("suspects", NULL));
    for (size_t i = 0; i < fall->suspect_count; i++) {
        const struct suspect *suspect = &fall->suspects[i];
        page_open_row(&page);
        page_target(&page, NAME("who", NULL), &suspect->target);
        page_value(&page, NAME("correlation", NULL), UNIT_RATIO,
                   (struct value){.number = suspect->correlation});
        page_text(&page, NAME("metric", NULL), suspect_column(suspect));
        page_value(&page, NAME("usual", NULL), UNIT_NUMBER, suspect->usual);
        page_value(&page, NAME("during", NULL), UNIT_NUMBER, suspect->during);
        page_close_row(&page);
    }
    page_close_table(&page, NULL);
    page_free(&page);
}

static void write_falls(struct page *page, const struct report *report)
{
    const struct slowdown_list *falls = &report->side->analysis.falls;
    page_open_table(page, NAME("falls", "Slowdowns, and their suspects"));
    for (const struct slowdown_entry *fall = falls->items; fall < falls->items + falls->length;
         fall++) {
        bool ipc = fall->kind == SLOWDOWN_IPC;
        page_open_row(page);
        page_time(page, NAME("start", "TIME"), fall->start);
        page_duration(page, NAME("duration", "FOR"), fall->end - fall->start);
        page_target(page, NAME("who", "WHO"), fall->victim);
        page_term(page, NAME("metric", "METRIC"), ipc ? "ipc" : "wait_percent",
                  ipc ? "IPC" : "WAIT%");
        page_value(page, NAME("usual", "FROM"), ipc ? UNIT_RATIO : UNIT_PERCENT, fall->usual);
        page_value(page, NAME("during", "TO"), ipc ? UNIT_RATIO : UNIT_PERCENT, fall->during);
        if (page->json)
            list_suspects(page->out, fall);
        else
            name_suspects(page, fall);
        page_close_row(page);
    }
    page_close_table(page, "No fall of the IPC or rise of the wait stands out, among the largest.");
    if (falls->length > 0)
        page_note(page, "r is a correlation, and no proof of cause.%s",
                  falls->more ? " These are the longest; --from and --to show others." : "");
}

void findings_write(struct page *page, const struct report *report)
{
    write_percentiles(page, report);
    write_changes(page, report);
    write_overlaps(page, report);
    write_falls(page, report);
}

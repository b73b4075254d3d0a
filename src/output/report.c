/* What happened in one recording. */
#include "output/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "output/json_writer.h"
#include "util/text.h"

enum { SHIFTS_MAX = 20, OVERLAPS_MAX = 10, HEADING_SIZE = 128 };

static void write_consumer(struct page *page, const struct record *record, struct line line)
{
    const struct columns *columns = &record->view->columns;
    struct count time = line.counts[EVENT_TASK_CLOCK];
    if (page->json) {
        json_separate(page->out);
        json_write_line(page->out, record, line);
        return;
    }
    page_open_row(page);
    page_value(page, NAME(NULL, "TIME"), UNIT_TIME,
               (struct value){(double)time.value, time.quality});
    for (const struct column *column = columns->items; column < columns->items + columns->length;
         column++) {
        char heading[NAME_SIZE];
        if (!column_is_number(column) || column_missing_event(column, record->model->run))
            continue;
        format_heading(heading, column, AMOUNTS_RATES, line.grouping);
        page_value(page, NAME(NULL, heading), column->unit,
                   column_cell(column, &line, record->result->sample->duration).value);
    }
    char name[COMMAND_LINE_SIZE];
    const struct task *task = line.row ? line.row->task : NULL;
    text_copy(name, sizeof name, task ? task->name : line.label);
    if (task && record->view->options.cmdline && *task->cmdline)
        text_copy(name, sizeof name, task->cmdline);
    if (task && grouping_is_tasks(line.grouping))
        text_append(name, sizeof name, " (%d, %s)", task->tid, task->user);
    else if (task && line.row->processes > 1)
        text_append(name, sizeof name, " (%u processes)", line.row->processes);
    page_text(page, NAME(NULL, "WHO"), name);
    page_close_row(page);
}

static void write_consumers(struct page *page, const struct report *report, const char *key,
                            const struct result *result)
{
    char heading[HEADING_SIZE];
    struct record record = {&report->side->survey.model, report->view, result, false};
    text_format(heading, sizeof heading, "Largest consumers, by %s",
                grouping_name(result->grouping));
    page_open_table(page, NAME(key, heading));
    for (size_t i = 0; i < result->length; i++)
        write_consumer(page, &record, line_of_row(result->entries[i].row, result->grouping));
    if (!page->json && result == report->largest)
        write_consumer(page, &record, line_of_total(result));
    page_close_table(page, NULL);
    if (page->json && result == report->largest)
        json_write_sums(page->out, &record);
}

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
    const struct study *study = &report->side->study;
    page_open_table(page,
                    NAME("percentiles", "Percentiles, of the intervals in which each was busy"));
    for (size_t m = 0; m < study->metric_count; m++) {
        for (size_t i = 0; i < study->length; i++) {
            const struct spread *spread = &study->spreads[i][m];
            if (spread->length == 0)
                continue;
            page_open_row(page);
            write_metric(page, report->studied[m]);
            for (size_t mark = 0; mark < COUNT_OF(marks); mark++)
                page_value(page, marks[mark].name, report->studied[m]->unit,
                           spread_at(spread, marks[mark].share));
            page_count(page, NAME("intervals", "INTERVALS"), spread->length);
            page_subject(page, NAME("who", "WHO"), &study->subjects[i]);
            page_close_row(page);
        }
    }
    page_close_table(page, "None of these columns was counted.");
}

struct change {
    struct shift shift;
    size_t subject;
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
    return a->subject != b->subject ? COMPARE(a->subject, b->subject)
                                    : COMPARE(a->metric, b->metric);
}

/* Keeps the weightiest. Returns how many there were. */
static size_t gather_changes(const struct report *report, struct change changes[SHIFTS_MAX + 1])
{
    const struct study *study = &report->side->study;
    size_t found = 0;
    for (size_t i = 0; i < study->length * study->metric_count; i++) {
        struct shift shifts[COURSE_STEPS_MAX];
        struct change change = {.subject = i / study->metric_count,
                                .metric = i % study->metric_count};
        const struct column *column = report->studied[change.metric];
        double least = column->unit == UNIT_PERCENT ? 10 : column->unit == UNIT_EVENTS ? 1000 : 0;
        size_t length =
            course_shifts(&study->courses[change.subject], &column->metric, least, shifts);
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
    const struct study *study = &report->side->study;
    struct change changes[SHIFTS_MAX + 1];
    size_t found = gather_changes(report, changes);
    page_open_table(page, NAME("changes", "When behaviour changed"));
    for (const struct change *change = changes; change < changes + MIN(found, (size_t)SHIFTS_MAX);
         change++) {
        const struct column *column = report->studied[change->metric];
        page_open_row(page);
        page_time(page, NAME("time", "TIME"), change->shift.time);
        write_metric(page, column);
        page_value(page, NAME("before", "FROM"), column->unit, change->shift.before);
        page_value(page, NAME("after", "TO"), column->unit, change->shift.after);
        page_subject(page, NAME("who", "WHO"), &study->subjects[change->subject]);
        page_close_row(page);
    }
    page_close_table(page, "No lasting change stands out.");
    if (found > SHIFTS_MAX)
        page_note(page, "These are the largest of %zu. --from and --to look closer.", found);
    if (found > 0 && study->courses[0].stride > 1)
        page_note(page, "The times are to the nearest %" PRIu64 " intervals.",
                  study->courses[0].stride);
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
    enum { PAIRS = STUDY_SUBJECTS_MAX * STUDY_SUBJECTS_MAX };
    const struct study *study = &report->side->study;
    const struct overlap *sorted[PAIRS];
    for (size_t i = 0; i < PAIRS; i++)
        sorted[i] = &study->overlaps[i / STUDY_SUBJECTS_MAX][i % STUDY_SUBJECTS_MAX];
    qsort(sorted, PAIRS, sizeof sorted[0], by_duration);
    page_open_table(page, NAME("overlaps", "Busy at the same time"));
    for (size_t i = 0; i < OVERLAPS_MAX && sorted[i]->duration > 0; i++) {
        const struct overlap *overlap = sorted[i];
        page_open_row(page);
        page_duration(page, NAME("duration", "FOR"), overlap->duration);
        page_time(page, NAME("start", "BETWEEN"), overlap->period.start);
        page_time(page, NAME("end", "AND"), overlap->period.end);
        page_subject(page, NAME("first", "ONE"), &study->subjects[overlap->subjects[0]]);
        write_cpus(page, NAME("first_cpus", "ON"), &overlap->cpus[0], false);
        page_subject(page, NAME("second", "OTHER"), &study->subjects[overlap->subjects[1]]);
        write_cpus(page, NAME("second_cpus", "ON"), &overlap->cpus[1], false);
        write_cpus(page, NAME("shared_cpus", "BOTH ON"), &overlap->shared, true);
        page_close_row(page);
    }
    page_close_table(page, "No two of the largest were.");
    if (page->rows > 0 && !report->side->survey.origin.run.per_cpu)
        page_note(page,
                  "This engine knows only the CPU that a task was last seen on in each interval.");
}

static void name_suspects(struct page *page, const struct fall *fall)
{
    char names[NOTICE_SIZE] = "";
    for (size_t i = 0; i < fall->suspect_count; i++) {
        char name[NOTICE_SIZE];
        format_subject(name, sizeof name, &fall->suspects[i].subject);
        text_append(names, sizeof names, "%s%s r=%.2f", i ? ", " : "", name,
                    fall->suspects[i].correlation);
    }
    page_text(page, NAME(NULL, "WHAT ROSE WITH IT"), names);
}

/* A page has one table under way, so the one within a row takes a page of its own. */
static void list_suspects(struct buffer *out, const struct fall *fall)
{
    struct page page = {.out = out, .json = true};
    page_open_table(&page, NAME("suspects", NULL));
    for (size_t i = 0; i < fall->suspect_count; i++) {
        const struct suspect *suspect = &fall->suspects[i];
        page_open_row(&page);
        page_subject(&page, NAME("who", NULL), &suspect->subject);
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
    const struct falls *falls = &report->side->study.falls;
    page_open_table(page, NAME("falls", "Slowdowns, and their suspects"));
    for (const struct fall *fall = falls->items; fall < falls->items + falls->length; fall++) {
        bool ipc = fall->kind == SYMPTOM_IPC;
        page_open_row(page);
        page_time(page, NAME("start", "TIME"), fall->start);
        page_duration(page, NAME("duration", "FOR"), fall->end - fall->start);
        page_subject(page, NAME("who", "WHO"), fall->victim);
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

static void write_event(struct page *page, const struct survey *survey, size_t index)
{
    const struct run_event *event = &survey->origin.run.events[index];
    static const struct name names[WORTHS] = {{"exact_percent", "EXACT%"},
                                              {"scaled_percent", "SCALED%"},
                                              {"partial_percent", "PARTIAL%"},
                                              {"unknown_percent", "UNKNOWN%"}};
    char text[2 * NATIVE_SIZE + NOTICE_SIZE];
    page_open_row(page);
    format_event(text, sizeof text, event);
    page_term(page, NAME("name", "EVENT"), event->name, text);
    for (enum worth worth = 0; worth < WORTHS; worth++) {
        double share = worths_share(&survey->worths, index, worth);
        page_value(page, names[worth], UNIT_PERCENT,
                   (struct value){100 * MAX(share, 0), share < 0 ? QUALITY_UNDEFINED : 0});
    }
    page_text(page, NAME("native", NULL), event->native);
    page_text(page, NAME("encoding", NULL), event->encoding);
    page_text(page, NAME("bound_to", NULL), event->bound_to);
    page_text(page, NAME("cache", NULL), event->cache);
    page_text(page, NAME("reason", NULL), event->quality ? event->reason : "");
    page_text(page, NAME(NULL, "COUNTED AS"),
              event->quality       ? event->reason
              : event->encoding[0] ? event->encoding
                                   : event->native);
    page_close_row(page);
}

static void write_trust(struct page *page, const struct report *report)
{
    const struct survey *survey = &report->side->survey;
    const struct sample *totals = survey->model.totals;
    uint64_t used = view_detail(report->view).events;
    page_open_table(page, NAME("events", "What the counts are worth, as a share of the CPU time"));
    for (size_t i = 0; i < survey->origin.run.event_count; i++)
        if (used & EVENT_BIT(i))
            write_event(page, survey, i);
    page_close_table(page, NULL);

    char text[NOTICE_SIZE];
    uint64_t whole = MAX(report->largest->total[EVENT_TASK_CLOCK].value, 1);
    page_open_facts(page, NAME("lost", "What is missing"));
    page_count(page, NAME("samples", NULL), totals->lost.samples);
    page_count(page, NAME("tasks", NULL), totals->lost.tasks);
    page_count(page, NAME("process_events", NULL), totals->lost.process_events);
    page_count(page, NAME("damaged_bytes", NULL), survey->damage.bytes);
    format_losses(text, sizeof text, totals);
    page_fact(page, NAME(NULL, "lost"), text[0] ? text : "nothing");
    text_format(text, sizeof text, "%" PRIu64 " bytes", survey->damage.bytes);
    page_fact(page, NAME(NULL, "damaged"), survey->damage.bytes ? text : "nothing");
    text_format(text, sizeof text, "%.1f%% of the CPU time has no row",
                100 * (double)report->largest->unattributed[EVENT_TASK_CLOCK].value /
                    (double)whole);
    page_fact(page, NAME(NULL, "unattributed"), text);
    page_close_facts(page);
}

void report_write(struct page *page, const struct report *report)
{
    const struct survey *survey = &report->side->survey;
    page_begin(page, "report");
    buffer_add(page->out, page->json ? "" : "pmctop report\n");
    provenance_write(page, report->name, survey, false);
    provenance_compare(page, "Warning: its first and last runs differ", &survey->first,
                       &survey->latest);
    page_text(page, NAME("group_by", NULL), grouping_name(report->largest->grouping));
    write_consumers(page, report, "consumers", report->largest);
    if (report->commands)
        write_consumers(page, report, "commands", report->commands);
    write_percentiles(page, report);
    write_changes(page, report);
    write_overlaps(page, report);
    write_falls(page, report);
    write_trust(page, report);
    page_end(page);
}

/* The page of one recording: who used the most, and what its counts are worth. */
#include "output/report/report.h"

#include <inttypes.h>

#include "output/json_writer.h"
#include "util/text.h"

enum { HEADING_SIZE = 128 };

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
                   column_cell(column, &line, record->result->snapshot->duration).value);
    }
    char name[COMMAND_LINE_SIZE];
    const struct entity *task = line.row ? line.row->entity : NULL;
    text_copy(name, sizeof name, task ? view_command(record->view, task) : line.label);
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
    struct record record = {&report->side->summary.model, report->view, result, false};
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

static void write_event(struct page *page, const struct summary *summary, size_t index)
{
    const struct run_event *event = &summary->header.run.events[index];
    static const struct name names[COVERAGE_CLASSES] = {{"exact_percent", "EXACT%"},
                                                        {"scaled_percent", "SCALED%"},
                                                        {"partial_percent", "PARTIAL%"},
                                                        {"unknown_percent", "UNKNOWN%"},
                                                        {"implausible_percent", "IMPLAUSIBLE%"}};
    char text[2 * NATIVE_SIZE + NOTICE_SIZE];
    page_open_row(page);
    format_event(text, sizeof text, event);
    page_term(page, NAME("name", "EVENT"), event->name, text);
    for (enum coverage_class worth = 0; worth < COVERAGE_CLASSES; worth++) {
        double share = coverage_share(&summary->coverage_by_event, index, worth);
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

static void write_events(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    struct event_mask used = view_detail(report->view).events;
    page_open_table(page, NAME("events", "What the counts are worth, as a share of the CPU time"));
    for (size_t i = 0; i < summary->header.run.event_count; i++)
        if (event_mask_has(used, i))
            write_event(page, summary, i);
    page_close_table(page, NULL);
}

static void write_losses(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    const struct snapshot *totals = summary->model.totals->sum;
    char text[NOTICE_SIZE];
    uint64_t whole = MAX(report->largest->total[EVENT_TASK_CLOCK].value, 1);
    page_open_facts(page, NAME("lost", "What is missing"));
    page_count(page, NAME("samples", NULL), totals->lost.snapshots);
    page_count(page, NAME("tasks", NULL), totals->lost.tasks);
    page_count(page, NAME("process_events", NULL), totals->lost.process_events);
    page_count(page, NAME("damaged_bytes", NULL), summary->damage.bytes);
    format_losses(text, sizeof text, totals);
    page_fact(page, NAME(NULL, "lost"), text[0] ? text : "nothing");
    text_format(text, sizeof text, "%" PRIu64 " bytes", summary->damage.bytes);
    page_fact(page, NAME(NULL, "damaged"), summary->damage.bytes ? text : "nothing");
    text_format(text, sizeof text, "%.1f%% of the CPU time has no row",
                100 * (double)report->largest->unattributed[EVENT_TASK_CLOCK].value /
                    (double)whole);
    page_fact(page, NAME(NULL, "unattributed"), text);
    page_close_facts(page);
}

void report_write(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    page_begin(page, "report");
    buffer_add(page->out, page->json ? "" : "pmctop report\n");
    provenance_write(page, report->name, summary, false);
    provenance_compare(page, "Warning: its first and last runs differ", &summary->first,
                       &summary->latest);
    page_text(page, NAME("group_by", NULL), grouping_name(report->largest->grouping));
    write_consumers(page, report, "consumers", report->largest);
    if (report->commands)
        write_consumers(page, report, "commands", report->commands);
    findings_write(page, report);
    write_events(page, report);
    write_losses(page, report);
    page_end(page);
}

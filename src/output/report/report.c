#include "output/report/report.h"

#include <inttypes.h>

#include "output/report/functions.h"
#include "output/report/incident_text.h"
#include "output/report/recording_info.h"
#include "util/text.h"

enum { HEADING_SIZE = 128 };

static void write_consumer(struct page *page, const struct record *record, struct line line)
{
    const struct columns *columns = &record->view->columns;
    struct count time = line.counts[EVENT_TASK_CLOCK];
    (line.row ? page_open_row : page_open_sum_row)(page);
    page_value(page, FOR_PEOPLE("TIME"), UNIT_TIME,
               (struct value){(double)time.value, time.quality});
    for (size_t i = 0; i < columns->length; i++) {
        const struct column *column = &columns->items[i];
        char heading[NAME_SIZE];
        char word[FORMAT_SIZE];
        if (column_missing_event(column, record->model->run))
            continue;
        format_heading(heading, column, AMOUNTS_RATES, line.grouping);
        if (column->kind == COLUMN_BOTTLENECK) {
            format_cell(word, column, &line, record->result->snapshot, AMOUNTS_RATES);
            page_text(page, FOR_PEOPLE(heading), word);
        }
        if (column_is_number(column))
            page_value(page, FOR_PEOPLE(heading), column->unit,
                       column_cell(column, &line, record->result->snapshot->duration).value);
    }
    char name[COMMAND_LINE_SIZE];
    const struct entity *entity = line.row ? line.row->entity : NULL;
    text_copy(name, sizeof name, entity ? view_name(record->view, NULL, entity) : line.label);
    if (entity && grouping_is_tasks(line.grouping))
        text_append(name, sizeof name, " (%d, %s)", entity->tid, entity->user);
    else if (entity && line.row->processes > 1)
        text_append(name, sizeof name, " (%u processes)", line.row->processes);
    page_text(page, FOR_PEOPLE("WHO"), name);
    page_close_row(page);
}

/* People get a short table. Scripts get the same rows as from batch output, with every field. */
static void write_consumers(struct page *page, const struct report *report, const char *key,
                            const struct result *result)
{
    char heading[HEADING_SIZE];
    struct record record = {&report->side->summary.model, report->view, result, false};
    text_format(heading, sizeof heading, "Largest consumers, by %s",
                grouping_name(result->grouping));
    page_open_table(page, FOR_PEOPLE(heading));
    for (size_t i = 0; i < result->length; i++)
        write_consumer(page, &record, line_of_row(result->entries[i].row, result->grouping));
    if (result == report->largest)
        write_consumer(page, &record, line_of_total(result));
    if (result == report->largest && result->shows_interrupts)
        write_consumer(page, &record, line_of_interrupts(result));
    page_close_table(page, NULL);

    page_open_table(page, FOR_SCRIPTS(key));
    for (size_t i = 0; i < result->length; i++)
        page_line(page, NULL, &record, line_of_row(result->entries[i].row, result->grouping));
    page_close_table(page, NULL);
    if (result == report->largest) {
        page_line(page, "total", &record, line_of_total(result));
        page_line(page, "unattributed", &record, line_of_unattributed(result));
        if (result->has_interrupts)
            page_line(page, "interrupts", &record, line_of_interrupts(result));
    }
}

static void write_machine(struct page *page, const struct machine_load *machine)
{
    struct cpu_ticks sum = machine_load_sum(machine);
    if (cpu_ticks_total(&sum) == 0)
        return;
    page_open_section(page, NAME("machine", "The whole machine, in percent of all its CPUs"));
    for (enum cpu_state state = 0; state < CPU_STATES; state++) {
        char key[NAME_SIZE];
        text_format(key, sizeof key, "%s_percent", cpu_state_name(state));
        page_value(page, NAME(key, cpu_state_name(state)), UNIT_PERCENT,
                   (struct value){.number = cpu_ticks_percent(&sum, state)});
    }
    page_close_section(page);
}

static void write_event_coverage(struct page *page, const struct summary *summary, size_t index)
{
    const struct run_event *event = &summary->header.run.events[index];
    static const struct page_name names[COVERAGE_CLASSES] = {
        {"exact_percent", "EXACT%"},
        {"scaled_percent", "SCALED%"},
        {"partial_percent", "PARTIAL%"},
        {"unknown_percent", "UNKNOWN%"},
        {"implausible_percent", "IMPLAUSIBLE%"},
    };
    char text[2 * NATIVE_SIZE + NOTICE_SIZE];
    page_open_row(page);
    format_event(text, sizeof text, event);
    page_text_as(page, NAME("name", "EVENT"), event->name, text);
    for (enum coverage_class class = 0; class < COVERAGE_CLASSES; class ++) {
        double share = coverage_share(&summary->coverage, index, class);
        page_value(page, names[class], UNIT_PERCENT,
                   (struct value){100 * MAX(share, 0), share < 0 ? QUALITY_UNDEFINED : 0});
    }
    page_text(page, FOR_SCRIPTS("native"), event->native);
    page_text(page, FOR_SCRIPTS("encoding"), event->encoding);
    page_text(page, FOR_SCRIPTS("bound_to"), event->bound_to);
    page_text(page, FOR_SCRIPTS("cache"), event->cache);
    page_text(page, FOR_SCRIPTS("reason"), event->quality ? event->reason : "");
    page_text(page, FOR_PEOPLE("COUNTED AS"),
              event->quality       ? event->reason
              : event->encoding[0] ? event->encoding
                                   : event->native);
    page_close_row(page);
}

static void write_coverage(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    struct event_mask recorded = event_mask_first(summary->header.run.event_count);
    struct event_mask used = event_mask_and(view_detail(report->view).events, recorded);
    page_open_table(page, NAME("events", "Quality of the counts, as a share of the CPU time"));
    FOR_EACH_EVENT (event, used)
        write_event_coverage(page, summary, event);
    page_close_table(page, NULL);
}

static void write_losses(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    const struct snapshot *totals = summary->model.totals->sum;
    char text[NOTICE_SIZE];
    uint64_t cpu_time = MAX(report->largest->total[EVENT_TASK_CLOCK].value, 1);
    page_open_section(page, NAME("lost", "What is missing"));
    page_count(page, FOR_SCRIPTS("samples"), totals->lost.snapshots);
    page_count(page, FOR_SCRIPTS("tasks"), totals->lost.tasks);
    page_count(page, FOR_SCRIPTS("process_events"), totals->lost.process_events);
    page_count(page, FOR_SCRIPTS("damaged_bytes"), summary->damage.bytes);
    format_losses(text, sizeof text, totals);
    page_text(page, FOR_PEOPLE("lost"), text[0] ? text : "nothing");
    text_format(text, sizeof text, "%" PRIu64 " bytes", summary->damage.bytes);
    page_text(page, FOR_PEOPLE("damaged"), summary->damage.bytes ? text : "nothing");
    text_format(text, sizeof text, "%.1f%% of the CPU time has no row",
                100 * (double)report->largest->unattributed[EVENT_TASK_CLOCK].value /
                    (double)cpu_time);
    if (!grouping_is_functions(report->largest->grouping))
        page_text(page, FOR_PEOPLE("unattributed"), text);
    page_close_section(page);
}

static void begin(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    const struct slowdown_list *slowdowns = &report->side->analysis.slowdowns;
    size_t count = report->incidents ? report->incidents->length : 0;
    char period[PERIOD_TEXT_SIZE];
    char title[NOTICE_SIZE] = "Functions";
    recording_info_format_period(page, period, summary->period);
    if (count > 0)
        text_format(title, sizeof title, "%s%zu incident%s", slowdowns->more ? "At least " : "",
                    count, count == 1 ? "" : "s");
    else if (report->incidents)
        text_copy(title, sizeof title,
                  slowdowns->enough_data ? "No incident" : "Too little data to find incidents");
    text_append(title, sizeof title, " on %s, from %s", summary->header.run.host, period);
    page_begin(page, NAME("report", title));
    page_flag(page, FOR_SCRIPTS(report->incidents ? "incidents_searched" : NULL),
              slowdowns->enough_data || count > 0);
    page_flag(page, FOR_SCRIPTS(report->incidents ? "more_incidents" : NULL), slowdowns->more);
}

static void write_functions(struct page *page, const struct report *report)
{
    const struct result *functions = report->functions;
    functions_write_largest(
        page, &(struct record){&report->side->summary.model, report->view, functions, false});
    if (page->writer->flame_graph && functions->profile && functions->profile->weight > 0)
        page->writer->flame_graph(page, functions->profile);
}

static void write_recording(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    page_open_heading(page, "The recording");
    recording_info_write(page, report->name, summary,
                         INFO_MACHINE | (report->view->options.cmdline ? INFO_COMMAND_LINE : 0));
    page_close_heading(page);
}

/* A recording that began after the trouble did has no incident, since an incident is a change. */
static void note_steady_wait(struct page *page, const struct result *largest, const struct run *run)
{
    static const double least_share = 0.25;
    static const double least_cpus = 0.1;
    int event = run_find_event(run, "wait_time");
    for (size_t i = 0; event >= 0 && i < largest->length; i++) {
        const struct row *row = largest->entries[i].row;
        struct count wait = row->counts[event];
        struct count cpu = row->counts[EVENT_TASK_CLOCK];
        double share = (double)wait.value / (double)MAX(wait.value + cpu.value, 1U);
        if (wait.quality || cpu.quality || share < least_share ||
            (double)wait.value < least_cpus * (double)largest->snapshot->duration)
            continue;
        char who[NOTICE_SIZE];
        format_target(who, sizeof who, &(struct target){row->entity, largest->grouping, false});
        page_note(page, NOTE_CONCLUSION,
                  "%s waited for a CPU for %.0f%% of the time in which it could run.", who,
                  100 * share);
        page_note(page, NOTE_ADVICE,
                  "To see who ran in its place, open the recording with pmctop replay, select it "
                  "and press s.");
        return;
    }
}

static bool has_losses(const struct summary *summary)
{
    char losses[NOTICE_SIZE];
    format_losses(losses, sizeof losses, summary->model.totals->sum);
    return *losses || summary->damage.bytes;
}

void report_write(struct page *page, const struct report *report)
{
    const struct summary *summary = &report->side->summary;
    bool has_consumers = !grouping_is_functions(report->largest->grouping);
    begin(page, report);
    if (report->charts)
        page->writer->chart(page, &report->charts->whole, report->incidents);
    if (report->incidents)
        incidents_write(page, report->view, report->incidents, report->charts, report->full);
    recording_info_compare(page, "Warning: the recording's first and last runs differ",
                           &summary->first, &summary->latest);
    page_text(page, FOR_SCRIPTS("group_by"), grouping_name(report->largest->grouping));
    if (has_consumers)
        write_consumers(page, report, "consumers", report->largest);
    if (report->incidents && report->incidents->length == 0 &&
        !grouping_is_cpus(report->largest->grouping))
        note_steady_wait(page, report->largest, &summary->header.run);
    if (report->full && report->commands)
        write_consumers(page, report, "commands", report->commands);
    if (report->functions)
        write_functions(page, report);
    if (report->full && has_consumers) {
        findings_write(page, report->side, report->analysed);
        write_machine(page, &summary->model.totals->sum->machine);
        write_coverage(page, report);
    }
    if (report->full || has_losses(summary))
        write_losses(page, report);
    if (report->full)
        write_recording(page, report);
    else
        page_note(page, NOTE_CONCLUSION,
                  "For the rest, add --full. For a page with charts, add --format html -o FILE.");
    page_end(page);
}

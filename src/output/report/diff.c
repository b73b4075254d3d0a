#include "output/report/diff.h"

#include <math.h>

#include "output/report/functions.h"
#include "output/report/recording_info.h"
#include "util/text.h"

/* The results of all the comparisons together, from which the conclusion is written. */
struct diff_summary {
    size_t verdicts[VERDICTS];
    bool unknown_reasons[UNKNOWN_REASONS];
    bool left_out_runs;
};

static void write_percentage(struct page *page, struct page_name name, const char *sign,
                             double part, double whole, bool known)
{
    char text[FORMAT_SIZE] = "-";
    known &= whole != 0;
    double percent = known ? 100 * part / fabs(whole) : 0;
    if (known)
        text_format(text, sizeof text, "%s%.1f%%", sign, fabs(percent));
    page_value_as(page, name, (struct value){percent, known ? 0 : QUALITY_UNDEFINED}, text);
}

static void write_comparison(struct page *page, const struct column *column, const struct run *run,
                             const struct comparison *comparison)
{
    static const char *const keys[] = {"unknown", "same", "lower", "higher"};
    static const char *const words[] = {"cannot tell", "within the noise", "LOWER", "HIGHER"};
    const struct run_event *summed =
        comparison->summed < 0 ? NULL : &run->events[comparison->summed];
    const struct value *values = comparison->values;
    enum unit unit = column->unit;
    char heading[2 * NAME_SIZE];
    format_heading(heading, column, AMOUNTS_RATES, GROUP_PROCESS);
    if (summed) {
        unit = summed->in_nanoseconds ? UNIT_TIME : UNIT_EVENTS;
        name_with_dashes(heading,
                         comparison->summed == EVENT_TASK_CLOCK ? "CPU time" : summed->name);
        text_append(heading, sizeof heading, ", in all");
    }
    page_text_as(page, NAME("metric", "METRIC"), summed ? summed->name : column->name, heading);
    page_value(page, NAME("before", "BEFORE"), unit, values[BEFORE]);
    page_value(page, NAME("after", "AFTER"), unit, values[AFTER]);
    double change = values[AFTER].number - values[BEFORE].number;
    write_percentage(page, NAME("change_percent", "CHANGE"),
                     change < -fabs(values[BEFORE].number) / 2000 ? "-" : "+", change,
                     values[BEFORE].number,
                     quality_known(values[BEFORE].quality | values[AFTER].quality));
    write_percentage(page, NAME("noise_percent", "NOISE"), page->ascii ? "+-" : "±",
                     comparison->noise, values[BEFORE].number,
                     comparison->verdict != VERDICT_UNKNOWN);
    char verdict[NAME_SIZE];
    const size_t *left_out = comparison->runs_left_out;
    text_copy(verdict, sizeof verdict, words[comparison->verdict]);
    if (comparison->verdict != VERDICT_UNKNOWN && left_out[BEFORE] + left_out[AFTER] > 0)
        text_append(verdict, sizeof verdict, " (runs left out: %zu before, %zu after)",
                    left_out[BEFORE], left_out[AFTER]);
    page_text_as(page, NAME("verdict", "VERDICT"), keys[comparison->verdict], verdict);
    page_count(page, FOR_SCRIPTS("runs_left_out_before"), left_out[BEFORE]);
    page_count(page, FOR_SCRIPTS("runs_left_out_after"), left_out[AFTER]);
}

static bool is_comparable(const struct column *column, const struct side *sides)
{
    return column->kind == COLUMN_METRIC &&
           !(column_missing_event(column, &sides[BEFORE].summary.header.run) &&
             column_missing_event(column, &sides[AFTER].summary.header.run));
}

static void write_target(struct page *page, const struct columns *columns, const struct side *sides,
                         size_t target, struct diff_summary *overall)
{
    struct compared_target compared = compare_prepare(sides, target);
    for (size_t i = 0; i < columns->length; i++) {
        const struct column *column = &columns->items[i];
        if (!is_comparable(column, sides))
            continue;
        struct comparison comparison = compare_metric(&compared, &column->metric);
        overall->verdicts[comparison.verdict]++;
        overall->unknown_reasons[comparison.why_unknown] = true;
        overall->left_out_runs |=
            comparison.verdict != VERDICT_UNKNOWN &&
            comparison.runs_left_out[BEFORE] + comparison.runs_left_out[AFTER] > 0;
        page_open_row(page);
        page_target(page, NAME("who", "WHO"), &sides[BEFORE].analysis.targets[target]);
        write_comparison(page, column, &sides[BEFORE].summary.header.run, &comparison);
        page_close_row(page);
    }
}

static void note_uncounted_columns(struct page *page, const struct columns *columns,
                                   const struct side *sides)
{
    char names[NOTICE_SIZE] = "";
    for (size_t i = 0; i < columns->length; i++)
        if (column_is_number(&columns->items[i]) && !is_comparable(&columns->items[i], sides))
            text_append(names, sizeof names, "%s%s", names[0] ? ", " : "", columns->items[i].name);
    if (names[0])
        page_note(page, NOTE_REMARK,
                  "These columns are left out, because neither recording has their counts: %s.",
                  names);
}

static void write_comparisons(struct page *page, const struct columns *columns,
                              const struct side *sides, struct diff_summary *overall)
{
    const struct analysis *analysis = &sides[BEFORE].analysis;
    page_open_table(page, NAME("rows", "What changed"));
    for (size_t target = 0; target < analysis->length; target++)
        write_target(page, columns, sides, target, overall);
    page_close_table(page, "Nothing was busy enough to compare.");
    if (analysis->overflowed)
        page_note(page, NOTE_REMARK, "Only the %d busiest are compared. Use -F to choose others.",
                  ANALYSIS_TARGETS_MAX);
    if (analysis->length > 0)
        note_uncounted_columns(page, columns, sides);
    if (sides[BEFORE].summary.header.launched &&
        (!sides[BEFORE].summary.finished_runs || !sides[AFTER].summary.finished_runs))
        page_note(page, NOTE_REMARK,
                  "These values are rates. To compare totals, both recordings must cover a command "
                  "from its start to its end.");
    page_flag(page, FOR_SCRIPTS("more"), analysis->overflowed);
}

static void write_conclusion(struct page *page, const struct summary *before,
                             const struct diff_summary *overall)
{
    static const char *const advice[UNKNOWN_REASONS] = {
        [UNKNOWN_DIFFERENT_EVENTS] =
            "To tell a change from noise, both recordings must count the same events.",
        [UNKNOWN_NOT_COUNTED] = "To tell a change from noise, both recordings must count the same "
                                "events and processes.",
        [UNKNOWN_NO_WHOLE_RUN] = "To tell a change from noise, each recording needs a fully "
                                 "counted run; try --engine bpf.",
        [UNKNOWN_FEW_INTERVALS] = "To tell a change from noise, each recording needs a whole job, "
                                  "or 3 fully counted intervals.",
    };
    const size_t *verdicts = overall->verdicts;
    size_t changed = verdicts[VERDICT_LOWER] + verdicts[VERDICT_HIGHER];
    page_count(page, FOR_SCRIPTS("changed"), changed);
    if (changed > 0)
        page_note(page, NOTE_CONCLUSION, "%zu of these changed by more than the noise.", changed);
    else if (verdicts[VERDICT_SAME] > 0)
        page_note(page, NOTE_CONCLUSION, "Nothing changed by more than the noise.");
    if (before->runs == 1 && *machine_info_fact(&before->header.machine, "hypervisor"))
        page_note(page, NOTE_ADVICE,
                  "In a virtual machine, CPU time can vary more than a single run shows. Record 3 "
                  "or more runs of a job with --if-exists append.");
    if (overall->left_out_runs)
        page_note(page, NOTE_ADVICE,
                  "A run is left out if it was cut short, or counted only in part.");
    for (enum unknown_reason reason = UNKNOWN_NONE + 1; reason < UNKNOWN_REASONS; reason++)
        if (overall->unknown_reasons[reason])
            page_note(page, NOTE_ADVICE, "%s", advice[reason]);
}

void diff_write(struct page *page, const struct view *view, const struct side *sides,
                const char *const names[SIDES])
{
    static const struct page_name titles[SIDES] = {{"before", "Before"}, {"after", "After"}};
    struct diff_summary overall = {0};
    page_begin(page, NAME("diff", "Comparison of two recordings"));
    for (int i = 0; i < SIDES; i++) {
        page_open_section(page, titles[i]);
        recording_info_write(page, names[i], &sides[i].summary,
 view->options.cmdline ? INFO_COMMAND_LINE : 0);
        if (functions_profile(&sides[i].summary))
            page_profile(page, "profile", &sides[i].summary.header.run,
                         sides[i].summary.model.totals->sum);
        page_close_section(page);
    }
    recording_info_compare(page, "Warning: the two environments differ, which may explain a change",
                           &sides[BEFORE].summary.header, &sides[AFTER].summary.header);
    if (!grouping_is_functions(view->options.grouping)) {
        write_comparisons(page, &view->columns, sides, &overall);
        write_conclusion(page, &sides[BEFORE].summary, &overall);
    }
    functions_write_diff(page, view, sides);
    page_end(page);
}

#include "output/report/diff.h"

#include "output/report/changes.h"
#include "output/report/functions.h"
#include "output/report/recording_info.h"
#include "util/text.h"

/* The results of all the comparisons together, from which the conclusion is written. */
struct diff_summary {
    size_t verdicts[VERDICTS];
    bool unknown_reasons[UNKNOWN_REASONS];
    bool left_out_runs;
};

static void write_values(struct page *page, enum unit unit, const struct comparison *comparison)
{
    const struct difference *difference = &comparison->difference;
    const size_t *left_out = comparison->runs_left_out;
    bool known = difference->verdict != VERDICT_UNKNOWN;
    struct value noise = known ? change_percent(difference, difference->margin)
                               : (struct value){.quality = QUALITY_UNDEFINED};
    char text[NAME_SIZE] = "-";
    page_value(page, NAME("before", "BEFORE"), unit, difference->values[BEFORE]);
    page_value(page, NAME("after", "AFTER"), unit, difference->values[AFTER]);
    change_write(page, difference);
    if (quality_known(noise.quality))
        text_format(text, sizeof text, "%s%.1f%%", page->ascii ? "+-" : "±", noise.number);
    page_value_as(page, NAME("noise_percent", "NOISE"), noise, text);
    text_format(text, sizeof text, " (runs left out: %zu before, %zu after)", left_out[BEFORE],
                left_out[AFTER]);
    change_write_verdict(page, difference->verdict,
                         known && left_out[BEFORE] + left_out[AFTER] > 0 ? text : "");
    page_count(page, FOR_SCRIPTS("runs_left_out_before"), left_out[BEFORE]);
    page_count(page, FOR_SCRIPTS("runs_left_out_after"), left_out[AFTER]);
}

static void write_comparison(struct page *page, const struct column *column, const struct run *run,
                             const struct comparison *comparison)
{
    const char *key = column->name;
    enum unit unit = column->unit;
    char heading[2 * NAME_SIZE];
    format_heading(heading, column, AMOUNTS_RATES, GROUP_PROCESS);
    if (comparison->summed >= 0) {
        const struct run_event *summed = &run->events[comparison->summed];
        key = summed->name;
        unit = summed->in_nanoseconds ? UNIT_TIME : UNIT_EVENTS;
        name_with_dashes(heading,
                         comparison->summed == EVENT_TASK_CLOCK ? "CPU time" : summed->name);
        text_append(heading, sizeof heading, ", in all");
    }
    page_text_as(page, NAME("metric", "METRIC"), key, heading);
    write_values(page, unit, comparison);
}

/* Whether both recordings have whole runs of a launched command. */
static bool has_runs(const struct diff *diff)
{
    const struct summary *before = &diff->sides[BEFORE].summary;
    const struct summary *after = &diff->sides[AFTER].summary;
    return diff->total >= 0 && before->header.launched && after->header.launched &&
           before->finished_runs && after->finished_runs;
}

static struct comparison compare_runs(const struct diff *diff)
{
    struct compared_target total = compare_prepare(diff->sides, (size_t)diff->total);
    return compare_wall_time(&total);
}

/* People get the wall time as the table's first row. For scripts, the rows are those of targets. */
static void write_wall_time(struct page *page, const struct diff *diff, enum page_audience audience,
                            struct diff_summary *overall)
{
    if (page->writer->audience != audience || !has_runs(diff))
        return;
    struct comparison comparison = compare_runs(diff);
    if (audience == AUDIENCE_SCRIPTS) {
        page_open_section(page, FOR_SCRIPTS(MEASURE_WALL_TIME));
        write_values(page, UNIT_TIME, &comparison);
        page_close_section(page);
        return;
    }
    overall->verdicts[comparison.difference.verdict]++;
    page_open_row(page);
    page_text(page, FOR_PEOPLE("WHO"), "[total]");
    page_text(page, FOR_PEOPLE("METRIC"), "wall time");
    write_values(page, UNIT_TIME, &comparison);
    page_close_row(page);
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
        overall->verdicts[comparison.difference.verdict]++;
        overall->unknown_reasons[comparison.why_unknown] = true;
        overall->left_out_runs |=
            comparison.difference.verdict != VERDICT_UNKNOWN &&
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

static void write_comparisons(struct page *page, const struct diff *diff,
                              struct diff_summary *overall)
{
    const struct columns *columns = &diff->view->columns;
    const struct side *sides = diff->sides;
    const struct analysis *analysis = &sides[BEFORE].analysis;
    write_wall_time(page, diff, AUDIENCE_SCRIPTS, overall);
    page_open_table(page, NAME("rows", "What changed"));
    write_wall_time(page, diff, AUDIENCE_PEOPLE, overall);
    for (size_t target = 0; target < diff->listed; target++)
        write_target(page, columns, sides, target, overall);
    page_close_table(page, "Nothing was busy enough to compare.");
    if (analysis->overflowed)
        page_note(page, NOTE_REMARK, "Only the %d busiest are compared. Use -F to choose others.",
                  ANALYSIS_TARGETS_MAX);
    if (diff->listed > 0)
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

static void add_unknown_gate(struct page *page, struct gate_table *table, const struct gate *gate,
                             const char *what)
{
    const struct value unknown = {.quality = QUALITY_UNDEFINED};
    gate_table_add(page, table, gate, &(struct difference){.values = {unknown, unknown}}, what);
}

static void add_gate_of_target(struct page *page, struct gate_table *table, const struct diff *diff,
                               size_t index, size_t target)
{
    struct compared_target compared = compare_prepare(diff->sides, target);
    struct metric metric = metric_of_rate((size_t)diff->gated[index]);
    struct comparison comparison = compare_metric(&compared, &metric);
    char name[2 * NAME_SIZE];
    format_target(name, sizeof name, &diff->sides[BEFORE].analysis.targets[target]);
    gate_table_add(page, table, &diff->gates->items[index], &comparison.difference, name);
}

/* Returns NULL, or what keeps a gate from being judged although its values may be known. */
static const char *find_obstacle(const struct diff *diff, int gated)
{
    const struct summary *before = &diff->sides[BEFORE].summary;
    const struct summary *after = &diff->sides[AFTER].summary;
    bool needs_runs = gated == SUMMED_DURATION || before->header.launched || after->header.launched;
    if (needs_runs && !has_runs(diff))
        return "a recording without a whole command";
    if (gated > EVENT_TASK_CLOCK &&
        before->header.run.kernel_level != after->header.run.kernel_level)
        return "recordings with and without kernel mode";
    return NULL;
}

/* A gate judges the total where that means something, and otherwise each row. */
static void add_gate(struct page *page, struct gate_table *table, const struct diff *diff,
                     size_t index)
{
    const struct gate *gate = &diff->gates->items[index];
    const char *obstacle = find_obstacle(diff, diff->gated[index]);
    if (obstacle) {
        add_unknown_gate(page, table, gate, obstacle);
    } else if (diff->gated[index] == SUMMED_DURATION) {
        struct comparison wall_time = compare_runs(diff);
        gate_table_add(page, table, gate, &wall_time.difference, "[total]");
    } else if (diff->total >= 0 && filter_is_empty(diff->view->options.filter)) {
        add_gate_of_target(page, table, diff, index, (size_t)diff->total);
    } else {
        for (size_t target = 0; target < diff->listed; target++)
            add_gate_of_target(page, table, diff, index, target);
        if (diff->listed == 0 || diff->is_cut)
            add_unknown_gate(page, table, gate, "the rows that are not listed");
    }
}

bool diff_write(struct page *page, const struct diff *diff, struct error *error)
{
    const struct view *view = diff->view;
    const struct side *sides = diff->sides;
    static const struct page_name titles[SIDES] = {{"before", "Before"}, {"after", "After"}};
    struct diff_summary overall = {0};
    page_begin(page, NAME("diff", "Comparison of two recordings"));
    for (int i = 0; i < SIDES; i++) {
        page_open_section(page, titles[i]);
        recording_info_write(page, diff->names[i], &sides[i].summary,
                             view->options.cmdline ? INFO_COMMAND_LINE : 0);
        if (functions_profile(&sides[i].summary))
            page_profile(page, "profile", &sides[i].summary.header.run,
                         sides[i].summary.model.totals->sum);
        page_close_section(page);
    }
    recording_info_compare(page, "Warning: the two environments differ, which may explain a change",
                           &sides[BEFORE].summary.header, &sides[AFTER].summary.header);
    if (!grouping_is_functions(view->options.grouping)) {
        write_comparisons(page, diff, &overall);
        write_conclusion(page, &sides[BEFORE].summary, &overall);
    }
    functions_write_diff(page, view, sides);
    struct gate_table table = {0};
    gate_table_open(page, diff->gates);
    for (size_t i = 0; i < diff->gates->length; i++)
        add_gate(page, &table, diff, i);
    bool passed = gate_table_close(page, &table, error);
    page_end(page);
    return passed;
}

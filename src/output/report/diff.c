/* How two recordings differ. */
#include <math.h>

#include "output/json_writer.h"
#include "output/report/report.h"
#include "util/text.h"

/* What all rows together have come to. */
struct outcome {
    size_t verdicts[VERDICTS];
    bool obstacles[OBSTACLES];
    bool left_out_runs;
};

static void write_share(struct page *page, struct name name, const char *sign, double part,
                        double whole, bool known)
{
    char text[FORMAT_SIZE] = "-";
    known &= whole != 0;
    double percent = known ? 100 * part / fabs(whole) : 0;
    if (known)
        text_format(text, sizeof text, "%s%.1f%%", sign, fabs(percent));
    page_right(page, name.heading, text);
    page_value(page, NAME(name.key, NULL), UNIT_PERCENT,
               (struct value){percent, known ? 0 : QUALITY_UNDEFINED});
}

static void write_contrast(struct page *page, const struct column *column, const struct run *run,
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
    page_term(page, NAME("metric", "METRIC"), summed ? summed->name : column->name, heading);
    page_value(page, NAME("before", "BEFORE"), unit, values[BEFORE]);
    page_value(page, NAME("after", "AFTER"), unit, values[AFTER]);
    double change = values[AFTER].number - values[BEFORE].number;
    write_share(page, NAME("change_percent", "CHANGE"),
                change < -fabs(values[BEFORE].number) / 2000 ? "-" : "+", change,
                values[BEFORE].number,
                quality_known(values[BEFORE].quality | values[AFTER].quality));
    write_share(page, NAME("noise_percent", "NOISE"), page->ascii ? "+-" : "±", comparison->noise,
                values[BEFORE].number, comparison->verdict != VERDICT_UNKNOWN);
    char verdict[NAME_SIZE];
    const size_t *left_out = comparison->runs_left_out;
    text_copy(verdict, sizeof verdict, words[comparison->verdict]);
    if (comparison->verdict != VERDICT_UNKNOWN && left_out[BEFORE] + left_out[AFTER] > 0)
        text_append(verdict, sizeof verdict, " (runs left out: %zu before, %zu after)",
                    left_out[BEFORE], left_out[AFTER]);
    page_term(page, NAME("verdict", "VERDICT"), keys[comparison->verdict], verdict);
    page_count(page, NAME("runs_left_out_before", NULL), left_out[BEFORE]);
    page_count(page, NAME("runs_left_out_after", NULL), left_out[AFTER]);
}

static bool is_comparable(const struct column *column, const struct side *sides)
{
    return column->kind == COLUMN_METRIC &&
           !(column_missing_event(column, &sides[BEFORE].summary.header.run) &&
             column_missing_event(column, &sides[AFTER].summary.header.run));
}

static void write_target(struct page *page, const struct columns *columns, const struct side *sides,
                         size_t target, struct outcome *outcome)
{
    struct compared_target pairing = compare_prepare(sides, target);
    for (size_t i = 0; i < columns->length; i++) {
        const struct column *column = &columns->items[i];
        if (!is_comparable(column, sides))
            continue;
        struct comparison comparison = compare_metric(&pairing, &column->metric);
        outcome->verdicts[comparison.verdict]++;
        outcome->obstacles[comparison.obstacle] = true;
        outcome->left_out_runs |=
            comparison.verdict != VERDICT_UNKNOWN &&
            comparison.runs_left_out[BEFORE] + comparison.runs_left_out[AFTER] > 0;
        page_open_row(page);
        page_target(page, NAME("who", "WHO"), &sides[BEFORE].analysis.targets[target]);
        write_contrast(page, column, &sides[BEFORE].summary.header.run, &comparison);
        page_close_row(page);
    }
}

static void note_left_out(struct page *page, const struct columns *columns,
                          const struct side *sides)
{
    char names[NOTICE_SIZE] = "";
    for (size_t i = 0; i < columns->length; i++)
        if (column_is_number(&columns->items[i]) && !is_comparable(&columns->items[i], sides))
            text_append(names, sizeof names, "%s%s", names[0] ? ", " : "", columns->items[i].name);
    if (names[0])
        page_note(page, "Left out, since neither has their counts: %s.", names);
}

static void write_contrasts(struct page *page, const struct columns *columns,
                            const struct side *sides, struct outcome *outcome)
{
    const struct analysis *analysis = &sides[BEFORE].analysis;
    page_open_table(page, NAME("rows", "What changed"));
    for (size_t target = 0; target < analysis->length; target++)
        write_target(page, columns, sides, target, outcome);
    page_close_table(page, "Nothing was busy enough to compare.");
    if (analysis->crowded)
        page_note(page, "Only the %d busiest are compared. -F picks others.", ANALYSIS_TARGETS_MAX);
    if (analysis->length > 0)
        note_left_out(page, columns, sides);
    if (sides[BEFORE].summary.header.launched &&
        (!sides[BEFORE].summary.finished_runs || !sides[AFTER].summary.finished_runs))
        page_note(
            page,
            "These are rates, since not both recordings have a command from its start to its end.");
    if (page->json)
        json_flag(page->out, "more", analysis->crowded);
}

static void write_conclusion(struct page *page, const struct summary *before,
                             const struct outcome *outcome)
{
    static const char *const advice[OBSTACLES] = {
        [OBSTACLE_UNLIKE_EVENTS] = "To tell takes the same events on both sides.",
        [OBSTACLE_NOT_COUNTED] =
            "To tell takes the same events and processes counted on both sides.",
        [OBSTACLE_NO_WHOLE_RUN] =
            "To tell takes a fully counted run on each side; try --engine bpf.",
        [OBSTACLE_FEW_INTERVALS] = "To tell takes a whole job, or 3 fully counted intervals.",
    };
    const size_t *verdicts = outcome->verdicts;
    size_t changed = verdicts[VERDICT_LOWER] + verdicts[VERDICT_HIGHER];
    if (page->json) {
        page_count(page, NAME("changed", NULL), changed);
        return;
    }
    if (changed > 0)
        buffer_format(page->out, "\n%zu of these changed by more than the noise.\n", changed);
    else if (verdicts[VERDICT_SAME] > 0)
        buffer_add(page->out, "\nNothing changed by more than the noise.\n");
    if (before->runs == 1 && *machine_info_fact(&before->header.environment, "hypervisor"))
        buffer_add(page->out,
                   "In a virtual machine, CPU time can vary by more than one run shows. For a job, "
                   "record 3 or more with --if-exists append.\n");
    if (outcome->left_out_runs)
        buffer_add(page->out, "A run is left out if it was cut short, or counted only in part.\n");
    for (enum obstacle obstacle = OBSTACLE_NONE + 1; obstacle < OBSTACLES; obstacle++)
        if (outcome->obstacles[obstacle])
            buffer_format(page->out, "%s\n", advice[obstacle]);
}

void diff_write(struct page *page, const struct view *view, const struct side *sides,
                const char *const names[SIDES])
{
    static const struct name titles[SIDES] = {{"before", "Before"}, {"after", "After"}};
    struct outcome outcome = {0};
    page_begin(page, "diff");
    for (int i = 0; i < SIDES; i++) {
        page_open_facts(page, titles[i]);
        provenance_write(page, names[i], &sides[i].summary, true);
        page_close_facts(page);
    }
    provenance_compare(page, "Warning: the two environments differ, which may explain a change",
                       &sides[BEFORE].summary.header, &sides[AFTER].summary.header);
    write_contrasts(page, &view->columns, sides, &outcome);
    write_conclusion(page, &sides[BEFORE].summary, &outcome);
    page_end(page);
}

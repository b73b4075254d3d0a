#include "output/report/changes.h"

#include <math.h>

#include "util/text.h"

struct value change_percent(const struct difference *difference, double part)
{
    const struct value *values = difference->values;
    if (!quality_known(values[BEFORE].quality | values[AFTER].quality) ||
        values[BEFORE].number == 0)
        return (struct value){.quality = QUALITY_UNDEFINED};
    return (struct value){100 * part / fabs(values[BEFORE].number),
                          difference->is_least ? QUALITY_PARTIAL : 0};
}

void change_format(char text[FORMAT_SIZE], struct value percent)
{
    if (quality_known(percent.quality))
        text_format(text, FORMAT_SIZE, "%s%s%.1f%%", format_mark(percent.quality),
                    percent.number < -0.05 ? "-" : "+", fabs(percent.number));
    else
        text_copy(text, FORMAT_SIZE, "-");
}

void change_write(struct page *page, const struct difference *difference)
{
    char text[FORMAT_SIZE];
    struct value percent = change_percent(difference, difference_rise(difference));
    change_format(text, percent);
    page_value_as(page, NAME("change_percent", "CHANGE"), percent, text);
}

void change_write_verdict(struct page *page, enum verdict verdict, const char *remark)
{
    static const char *const keys[] = {"unknown", "same", "lower", "higher"};
    static const char *const words[] = {"cannot tell", "within the noise", "LOWER", "HIGHER"};
    char text[NAME_SIZE];
    text_format(text, sizeof text, "%s%s", words[verdict], remark);
    page_text_as(page, NAME("verdict", "VERDICT"), keys[verdict], text);
}

/* The lower end of the interval for a `side` of -1, and the upper end for 1. */
static struct value bound_of(const struct difference *difference, int side)
{
    struct value bound =
        change_percent(difference, difference_rise(difference) + side * difference->margin);
    if (difference->verdict == VERDICT_UNKNOWN)
        return (struct value){.quality = QUALITY_UNDEFINED};
    bound.number = fmax(bound.number, -100);
    return bound;
}

static void format_interval(char text[2 * FORMAT_SIZE], const struct difference *difference)
{
    char high[FORMAT_SIZE];
    change_format(text, bound_of(difference, -1));
    change_format(high, bound_of(difference, 1));
    if (quality_known(bound_of(difference, 1).quality))
        text_append(text, 2 * FORMAT_SIZE, " to %s", high);
}

void change_write_interval(struct page *page, const struct difference *difference)
{
    char text[2 * FORMAT_SIZE];
    format_interval(text, difference);
    page_value_as(page, NAME("change_low_percent", CONFIDENCE_TEXT " INTERVAL"),
                  bound_of(difference, -1), text);
    page_value(page, FOR_SCRIPTS("change_high_percent"), UNIT_PERCENT, bound_of(difference, 1));
}

void change_format_measure(char text[NAME_SIZE], const char *measure)
{
    name_with_dashes(text, name_equal(measure, MEASURE_WALL_TIME)  ? "wall time"
                           : name_equal(measure, MEASURE_CPU_TIME) ? "CPU time"
                           : name_equal(measure, MEASURE_PEAK_RSS) ? "peak memory"
                                                                   : measure);
}

void gate_table_open(struct page *page, const struct gates *gates)
{
    page_open_table(page, NAME("gates", gates->length > 0 ? "The limits of --fail-above" : NULL));
}

static void explain(struct gate_table *table, const struct gate *gate,
                    const struct difference *difference, const char *who)
{
    char change[FORMAT_SIZE];
    char interval[2 * FORMAT_SIZE];
    struct value percent = change_percent(difference, difference_rise(difference));
    change_format(change, percent);
    format_interval(interval, difference);
    text_format(table->reason, sizeof table->reason, "%s of %.100s", gate->measure, who);
    if (table->worst == GATE_UNKNOWN)
        text_append(table->reason, sizeof table->reason, " cannot be compared");
    else if (!quality_known(percent.quality))
        text_append(table->reason, sizeof table->reason, " rose from 0");
    else
        text_append(table->reason, sizeof table->reason,
                    " changed by %s (%s), and the limit is %g%%", change, interval, gate->percent);
}

void gate_table_add(struct page *page, struct gate_table *table, const struct gate *gate,
                    const struct difference *difference, const char *who)
{
    static const char *const keys[] = {"passed", "undecided", "unknown", "failed"};
    static const char *const words[] = {"passed", "undecided", "cannot tell", "FAILED"};
    enum gate_verdict verdict = gate_judge(gate, difference);
    char text[NAME_SIZE];
    char key[NAME_SIZE];
    page_open_row(page);
    change_format_measure(text, gate->measure);
    name_to_key(key, gate->measure);
    page_text_as(page, NAME("measure", "MEASURE"), key, text);
    text_format(text, sizeof text, "+%g%%", gate->percent);
    page_value_as(page, NAME("limit_percent", "LIMIT"), (struct value){.number = gate->percent},
                  text);
    change_write(page, difference);
    change_write_interval(page, difference);
    page_text_as(page, NAME("verdict", "VERDICT"), keys[verdict], words[verdict]);
    page_text(page, NAME("of", "OF"), who);
    page_close_row(page);
    if (verdict > table->worst) {
        table->worst = verdict;
        explain(table, gate, difference, who);
    }
}

bool gate_table_close(struct page *page, const struct gate_table *table, struct error *error)
{
    page_close_table(page, NULL);
    if (table->worst == GATE_UNDECIDED)
        page_note(page, NOTE_REMARK,
                  "An undecided change may be above its limit or below it, and does not fail.");
    if (table->worst >= GATE_UNKNOWN)
        error_set(error, table->worst == GATE_FAILED ? ERROR_GATE : ERROR_FAILED,
                  "--fail-above: %s", table->reason);
    return table->worst < GATE_UNKNOWN;
}

#include "app/doctor/verify_text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "util/unicode.h"
#include "view/value_format.h"

enum { PAGE_WIDTH = 80, LABEL_SIZE = 2 * PMU_NAME_SIZE };

#define ROW_FORMAT "  %-5s %-23s  %-8s %-14s"
#define CELL_FORMAT " %7s"

/* Wraps a text between words. The text may quote a configuration file, and so is made plain. */
static void add_wrapped(struct buffer *out, int indent, const char *text)
{
    char word[NOTICE_SIZE];
    int at = 0;
    for (size_t length; (length = text_next_item(&text, " ", word, sizeof word));) {
        bool wraps = at > 0 && at + 1 + (int)length > PAGE_WIDTH;
        int blanks = at == 0 || wraps ? indent : 1;
        buffer_format(out, "%s%*s", wraps ? "\n" : "", blanks, "");
        unicode_fit(out, word, INT_MAX / 2, !unicode_locale());
        at = (wraps ? 0 : at) + blanks + (int)length;
    }
    buffer_add(out, "\n");
}

static void format_run(char text[LABEL_SIZE], const struct verify_run *run)
{
    text_format(text, LABEL_SIZE, "%s%s%s", run->engine, run->pmu ? " on " : "",
                run->pmu ? run->pmu : "");
}

/* A table's "1.05k" would not show on which side of a bound a value is. */
static void format_got(char text[FORMAT_SIZE], const struct verify_column *column,
                       struct value value)
{
    if (verify_is_word(column) && quality_known(value.quality))
        text_copy(text, FORMAT_SIZE, verify_word(value.number));
    else if (value.number >= 100 && value.number < 1e6)
        text_format(text, FORMAT_SIZE, "%s%.0f", format_mark(value.quality), value.number);
    else
        format_value(text, UNIT_RATIO, value);
}

static void format_bound(char text[FORMAT_SIZE], const struct verify_column *column,
                         const struct bound *bound)
{
    if (verify_is_word(column) && bound->min < bound->max)
        text_format(text, FORMAT_SIZE, "%s/%s", verify_word(bound->min), verify_word(bound->max));
    else if (verify_is_word(column))
        text_copy(text, FORMAT_SIZE, verify_word(bound->min));
    else if (isfinite(bound->max))
        text_format(text, FORMAT_SIZE, "%g to %g", bound->min, bound->max);
    else
        text_format(text, FORMAT_SIZE, "%g or more", bound->min);
}

static bool is_in_table(const struct verify_run *run, size_t kind)
{
    return run->kind == kind && verify_is_usable(run);
}

/* A row is "ok" only if its column has passed on every engine. */
static void add_row(struct buffer *out, const struct verify_results *results, size_t kind,
                    size_t column, size_t index)
{
    const struct bound *bound = results->columns[column].bounds[index];
    const char *status = "ok";
    char cells[VERIFY_RUNS_MAX * FORMAT_SIZE] = "";
    char text[FORMAT_SIZE];
    bool wrong = false;
    for (size_t r = 0; r < results->run_count; r++) {
        const struct verify_run *run = &results->runs[r];
        if (!is_in_table(run, kind))
            continue;
        const char *reason;
        if (verify_column_verdict(results, run, column, &reason) == VERDICT_UNCHECKED)
            status = "";
        wrong |= run->checks[column][index].verdict == VERDICT_WRONG;
        format_got(text, &results->columns[column], run->checks[column][index].value);
        text_append(cells, sizeof cells, CELL_FORMAT, text);
    }
    format_bound(text, &results->columns[column], bound);
    buffer_format(out, ROW_FORMAT "%s\n", wrong ? "WRONG" : status, results->columns[column].name,
                  strchr(load_get(bound->load)->name, '-') + 1, text, cells);
}

static void add_table(struct buffer *out, const struct verify_results *results, size_t kind)
{
    bool has_runs = false;
    for (size_t r = 0; r < results->run_count; r++) {
        const struct verify_run *run = &results->runs[r];
        if (!is_in_table(run, kind))
            continue;
        if (!has_runs)
            buffer_format(
                out, "The columns%s%s; a plain event is given per 1,000 instructions\n" ROW_FORMAT,
                run->pmu ? " on " : "", run->pmu ? run->pmu : "", "", "COLUMN", "LOAD", "EXPECTED");
        buffer_format(out, CELL_FORMAT, run->engine);
        has_runs = true;
    }
    if (!has_runs)
        return;
    buffer_add(out, "\n");
    for (size_t column = 0; column < results->column_count; column++)
        for (size_t i = 0; i < results->columns[column].bound_count; i++)
            add_row(out, results, kind, column, i);
    buffer_add(out, "\n");
}

/* Without a run, why no engine can pass a column; with one, any other reason why it has not. */
static const char *reason_of(const struct verify_results *results, const struct verify_run *run,
                             size_t column)
{
    const char *reason = results->columns[column].reason;
    if (!run)
        return reason;
    if (reason[0])
        return "";
    verify_column_verdict(results, run, column, &reason);
    return reason ? reason : "";
}

/* Gives each reason once, after the columns that have it. */
static void add_reasons(struct buffer *out, const struct verify_results *results,
                        const struct verify_run *run)
{
    bool listed[VERIFY_COLUMNS_MAX] = {false};
    char label[LABEL_SIZE];
    for (size_t first = 0; first < results->column_count; first++) {
        const char *reason = reason_of(results, run, first);
        struct buffer names = {0};
        if (listed[first] || !reason[0])
            continue;
        for (size_t i = first; i < results->column_count; i++) {
            if (strcmp(reason_of(results, run, i), reason) != 0)
                continue;
            buffer_format(&names, "%s%s", i == first ? "" : ", ", results->columns[i].name);
            listed[i] = true;
        }
        if (run) {
            format_run(label, run);
            buffer_format(&names, ", with %s", label);
        }
        buffer_add(&names, ":");
        add_wrapped(out, 2, names.data);
        add_wrapped(out, 6, reason);
        buffer_free(&names);
    }
}

void verify_text_add_checks(struct buffer *out, const struct verify_results *results)
{
    char label[LABEL_SIZE];
    for (size_t kind = 0; kind < CORE_KINDS_MAX; kind++)
        add_table(out, results, kind);
    buffer_add(out, "Not checked\n");
    add_reasons(out, results, NULL);
    for (size_t r = 0; r < results->run_count; r++) {
        const struct verify_run *run = &results->runs[r];
        format_run(label, run);
        if (verify_is_usable(run)) {
            add_reasons(out, results, run);
        } else {
            buffer_format(out, "  every column, with %s:\n", label);
            add_wrapped(out, 6, run->refusal.message);
        }
    }
}

static void add_wrong_check(struct buffer *out, const struct verify_column *column,
                            const struct bound *bound, const struct verify_check *check)
{
    const struct load *load = load_get(bound->load);
    char expected[FORMAT_SIZE];
    char got[FORMAT_SIZE];
    char line[4 * NOTICE_SIZE];
    format_bound(expected, column, bound);
    format_got(got, column, check->value);
    buffer_format(out, "    WRONG %s on %s: expected %s, got %s\n", column->name, load->name,
                  expected, got);
    text_format(line, sizeof line, "The load is %s. %s.", load->description, bound->reason);
    add_wrapped(out, 6, line);
    for (const char *lines = check->note; text_next_item(&lines, "\n", line, sizeof line);)
        add_wrapped(out, 6, line);
}

static void add_run_summary(struct buffer *out, const struct verify_results *results,
                            const struct verify_run *run, int indent)
{
    size_t columns[CHECK_VERDICTS] = {0};
    char label[LABEL_SIZE];
    format_run(label, run);
    verify_count_outcomes(results, run, columns);
    buffer_format(out, "  %-*s ", indent - 3, label);
    if (!verify_is_usable(run) || !run->levels) {
        buffer_add(out, "not checked\n");
        return;
    }
    buffer_format(out, "%zu columns passed, %zu wrong, %zu not checked (%s)\n",
                  columns[VERDICT_PASSED], columns[VERDICT_WRONG], columns[VERDICT_UNCHECKED],
                  run->levels);
    for (size_t i = 0; i < results->column_count; i++) {
        const struct verify_column *column = &results->columns[i];
        for (size_t j = 0; j < column->bound_count; j++)
            if (run->checks[i][j].verdict == VERDICT_WRONG)
                add_wrong_check(out, column, column->bounds[j], &run->checks[i][j]);
    }
}

void verify_text_add_summary(struct buffer *out, const struct verify_results *results, int indent)
{
    enum check_verdict verdict = verify_verdict(results);
    for (size_t i = 0; i < results->run_count; i++)
        add_run_summary(out, results, &results->runs[i], indent);
    if (results->changed.data) {
        buffer_format(out, "  %-*s", indent - 2, "configuration");
        buffer_add(out, "these sections are yours; --config /dev/null leaves them out:\n");
        add_wrapped(out, indent, results->changed.data);
    }
    if (verdict == VERDICT_UNCHECKED)
        buffer_format(out, "\nNothing was checked%s%s. `pmctop doctor` says what is missing.\n",
                      results->reason ? ": " : "", results->reason ? results->reason : "");
    else if (verdict == VERDICT_PASSED)
        buffer_add(out, "\nEvery column that was checked has passed.\n");
}

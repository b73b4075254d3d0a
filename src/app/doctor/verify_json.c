#include "app/doctor/verify_json.h"

#include <math.h>

#include "output/json_writer.h"

static const char *const verdicts[CHECK_VERDICTS] = {
    [VERDICT_PASSED] = "passed", [VERDICT_UNCHECKED] = "unchecked", [VERDICT_WRONG] = "wrong"};

static void add_value(struct buffer *out, const char *key, const struct verify_column *column,
                      double number, bool known)
{
    if (verify_is_word(column)) {
        json_text(out, key, known ? verify_word(number) : NULL);
        return;
    }
    json_key(out, key);
    buffer_format(out, known && isfinite(number) ? "%.6g" : "null", number);
}

static void add_check(struct buffer *out, const struct verify_column *column,
                      const struct bound *bound, const struct verify_check *check)
{
    json_separate(out);
    buffer_add(out, "{");
    json_text(out, "load", load_get(bound->load)->name);
    json_text(out, "verdict", verdicts[check->verdict]);
    add_value(out, "min", column, bound->min, true);
    add_value(out, "max", column, bound->max, true);
    add_value(out, "got", column, check->value.number, quality_known(check->value.quality));
    json_quality(out, "quality", check->value.quality);
    json_text(out, "why", bound->reason);
    json_text(out, "counters", check->verdict == VERDICT_WRONG ? check->note : NULL);
    buffer_add(out, "}");
}

static void add_column(struct buffer *out, const struct verify_results *results,
                       const struct verify_run *run, size_t index)
{
    const struct verify_column *column = &results->columns[index];
    const char *reason;
    json_open(out, column->name);
    json_text(out, "verdict", verdicts[verify_column_verdict(results, run, index, &reason)]);
    json_text(out, "reason", reason);
    json_key(out, "checks");
    buffer_add(out, "[");
    for (size_t i = 0; i < column->bound_count; i++)
        add_check(out, column, column->bounds[i], &run->checks[index][i]);
    buffer_add(out, "]}");
}

static void add_run(struct buffer *out, const struct verify_results *results,
                    const struct verify_run *run)
{
    json_separate(out);
    buffer_add(out, "{");
    json_text(out, "engine", run->engine);
    json_text(out, "pmu", run->pmu);
    json_flag(out, "usable", verify_is_usable(run));
    json_text(out, "reason", verify_is_usable(run) ? NULL : run->refusal.message);
    json_text(out, "levels", run->levels);
    json_open(out, "columns");
    for (size_t i = 0; verify_is_usable(run) && i < results->column_count; i++)
        add_column(out, results, run, i);
    buffer_add(out, "}}");
}

void verify_json_add(struct buffer *out, const struct verify_results *results)
{
    json_text(out, "verdict", verdicts[verify_verdict(results)]);
    json_text(out, "reason", results->reason);
    json_text(out, "changed_sections", results->changed.data);
    json_open(out, "unchecked");
    for (size_t i = 0; i < results->column_count; i++)
        if (results->columns[i].reason[0])
            json_text(out, results->columns[i].name, results->columns[i].reason);
    buffer_add(out, "}");
    json_key(out, "runs");
    buffer_add(out, "[");
    for (size_t i = 0; i < results->run_count; i++)
        add_run(out, results, &results->runs[i]);
    buffer_add(out, "]");
}

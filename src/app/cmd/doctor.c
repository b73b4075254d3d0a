#include "app/cmd/doctor.h"

#include <limits.h>
#include <string.h>

#include "app/engine_selftest.h"
#include "collect/engine.h"
#include "collect/machine_info.h"
#include "doctor/checks.h"
#include "output/json_writer.h"
#include "util/text.h"
#include "util/unicode.h"
#include "view/value_format.h"

enum { ENGINES_MAX = 8, INDENT = 23, PAGE_WIDTH = 100 };

struct examination {
    struct diagnosis diagnosis;
    struct machine_info environment;
    size_t engines;
    struct selftest trials[ENGINES_MAX]; /* of each engine after "auto" */
};

/* A verdict, a topic, and words that wrap at blanks. A command must stay whole, to be copied. */
static void add_item(struct buffer *out, const char *verdict, const char *topic, const char *text,
                     bool wraps)
{
    buffer_format(out, "  %-7s %-*s", verdict, INDENT - 10, topic);
    for (bool first = true; first || *text; first = false) {
        char line[sizeof(struct fix)];
        const char *blank = wraps && strlen(text) > PAGE_WIDTH - INDENT
                                ? memrchr(text, ' ', PAGE_WIDTH - INDENT + 1)
                                : NULL;
        size_t length = blank ? (size_t)(blank - text) : strlen(text);
        text_copy(line, MIN(length + 1, sizeof line), text);
        buffer_format(out, "%*s", first ? 0 : INDENT, "");
        unicode_fit(out, line, INT_MAX / 2, !unicode_locale());
        buffer_add(out, "\n");
        text += length + (blank != NULL);
    }
}

static void describe_count(char *text, size_t size, struct count count, uint64_t expected,
                           const char *name)
{
    char counted[FORMAT_SIZE];
    char done[FORMAT_SIZE];
    format_exact(counted, count.value);
    format_exact(done, expected);
    if (quality_known(count.quality))
        text_append(text, size, "%s%s%s of %s %s", text[0] ? ", " : "", format_mark(count.quality),
                    counted, done, name);
}

static void write_text(struct buffer *out, const struct examination *examination)
{
    buffer_add(out, "What can be counted\n");
    for (size_t i = 0; i < examination->diagnosis.length; i++) {
        const struct finding *finding = &examination->diagnosis.findings[i];
        const char *verdict = finding->harmless ? "note" : "PROBLEM";
        add_item(out, finding->ok ? "ok" : verdict, finding->topic, finding->text, true);
        if (finding->fix.command[0]) {
            add_item(out, "", "    fix:", finding->fix.command, false);
            add_item(out, "", "    exposes:", finding->fix.risk, true);
        }
    }
    buffer_add(out, "\nThe engines, each tried on a load of known size\n");
    for (size_t i = 0; i < examination->engines; i++) {
        const struct selftest *trial = &examination->trials[i];
        char text[NOTICE_SIZE] = "";
        describe_count(text, sizeof text, trial->faults, SELFTEST_FAULTS, "page faults");
        describe_count(text, sizeof text, trial->instructions, SELFTEST_INSTRUCTIONS,
                       "instructions");
        const char *reason = strstr(trial->refusal.message, "here: ");
        if (trial->usable)
            add_item(out, selftest_passed(trial) ? "ok" : "WRONG", engine_name(i + 1), text, true);
        else
            add_item(out, "no", engine_name(i + 1),
                     reason ? reason + strlen("here: ") : trial->refusal.message, true);
    }
    buffer_add(out, "\nFor a bug report\n");
    for (size_t i = 0; i < examination->environment.length; i++) {
        const struct fact *fact = &examination->environment.facts[i];
        buffer_format(out, "  %-*s", INDENT - 2, fact->key);
        unicode_fit(out, fact->text[0] ? fact->text : "-", INT_MAX / 2, true);
        buffer_add(out, "\n");
    }
}

static void add_count(struct buffer *out, const char *key, struct count count)
{
    json_key(out, key);
    buffer_format(out, quality_known(count.quality) ? "%llu" : "null",
                  (unsigned long long)count.value);
}

static void add_engine(struct buffer *out, const char *name, const struct selftest *trial)
{
    json_open(out, name);
    json_flag(out, "usable", trial->usable);
    json_text(out, "reason", trial->usable ? NULL : trial->refusal.message);
    if (trial->usable) {
        json_open(out, "self_test");
        json_flag(out, "passed", selftest_passed(trial));
        add_count(out, "page_faults", trial->faults);
        add_count(out, "instructions", trial->instructions);
        add_count(out, "cycles", trial->cycles);
        buffer_add(out, "}");
    }
    buffer_add(out, "}");
}

static void write_json(struct buffer *out, const struct examination *examination)
{
    buffer_add(out, "{");
    json_open(out, "findings");
    for (size_t i = 0; i < examination->diagnosis.length; i++) {
        const struct finding *finding = &examination->diagnosis.findings[i];
        json_open(out, finding->topic);
        json_flag(out, "ok", finding->ok || finding->harmless);
        json_flag(out, "note", finding->harmless);
        json_text(out, "text", finding->text);
        json_text(out, "fix", finding->fix.command[0] ? finding->fix.command : NULL);
        json_text(out, "exposes", finding->fix.risk);
        buffer_add(out, "}");
    }
    buffer_add(out, "}");
    json_open(out, "engines");
    for (size_t i = 0; i < examination->engines; i++)
        add_engine(out, engine_name(i + 1), &examination->trials[i]);
    buffer_add(out, "}");
    json_open(out, "environment");
    for (size_t i = 0; i < examination->environment.length; i++) {
        const struct fact *fact = &examination->environment.facts[i];
        json_text(out, fact->key, fact->text[0] ? fact->text : NULL);
    }
    buffer_add(out, "}}\n");
}

static bool works(const struct examination *examination, const char *engine)
{
    for (size_t i = 0; i < examination->engines; i++)
        if (strcmp(engine_name(i + 1), engine) == 0)
            return examination->trials[i].usable;
    return false;
}

bool doctor_run(struct buffer *out, struct setup *setup, const struct options *options,
                struct error *error)
{
    struct examination examination = {0};
    bool counts = false;
    machine_info_read(&examination.environment, &setup->machine, setup->proc);
    machine_info_add_libraries(&examination.environment);
    for (const char *name; (name = engine_name(examination.engines + 1)); examination.engines++) {
        struct selftest *trial = &examination.trials[examination.engines];
        selftest_run(trial, setup, name);
        counts |=
            selftest_passed(trial) && trial->cycles.value > 0 &&
            (trial->instructions.value > 0 || trial->instructions.quality == QUALITY_UNDEFINED);
    }
    diagnosis_run(&examination.diagnosis, &setup->machine, setup->proc,
                  (struct working_engines){works(&examination, "bpf"), works(&examination, "papi"),
                                           works(&examination, "perf")});
    (options->format->medium == MEDIUM_TABLE ? write_text : write_json)(out, &examination);
    return counts || !options->strict ||
           error_fail(error, "cycles and instructions cannot be counted here");
}

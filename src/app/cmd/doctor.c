/* `pmctop doctor`: checks what this machine can count, and gives the fix for each problem. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "app/doctor/engine_selftest.h"
#include "app/doctor/verify_json.h"
#include "app/doctor/verify_text.h"
#include "app/message.h"
#include "collect/engine_select.h"
#include "collect/machine_info.h"
#include "doctor/checks.h"
#include "output/json_writer.h"
#include "util/text.h"
#include "util/unicode.h"
#include "view/value_format.h"

enum { ENGINES_MAX = 8, INDENT = 23, PAGE_WIDTH = 100 };

struct doctor_results {
    struct check_results checks;
    struct machine_info machine;
    size_t engines;
    struct engine_selftest selftests[ENGINES_MAX]; /* for each engine after "auto" */
};

/* Adds a status, a topic and a text. A shell command is not wrapped, so that it can be copied. */
static void add_item(struct buffer *out, const char *status, const char *topic, const char *text,
                     bool wraps)
{
    buffer_format(out, "  %-7s %-*s", status, INDENT - 10, topic);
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

static void add_facts(struct buffer *out, const struct machine_info *machine)
{
    buffer_add(out, "\nFor a bug report\n");
    for (size_t i = 0; i < machine->length; i++) {
        const struct fact *fact = &machine->facts[i];
        buffer_format(out, "  %-*s", INDENT - 2, fact->key);
        unicode_fit(out, fact->text[0] ? fact->text : "-", INT_MAX / 2, true);
        buffer_add(out, "\n");
    }
}

static void write_text(struct buffer *out, const struct doctor_results *results)
{
    buffer_add(out, "What can be counted\n");
    for (size_t i = 0; i < results->checks.length; i++) {
        const struct finding *finding = &results->checks.findings[i];
        const char *status = finding->harmless ? "note" : "PROBLEM";
        add_item(out, finding->ok ? "ok" : status, finding->topic, finding->text, true);
        if (finding->fix.command[0]) {
            add_item(out, "", "    fix:", finding->fix.command, false);
            add_item(out, "", "    exposes:", finding->fix.risk, true);
        }
    }
    buffer_add(out, "\nThe engines, each tried on a load of known size\n");
    for (size_t i = 0; i < results->engines; i++) {
        const struct engine_selftest *test = &results->selftests[i];
        char text[NOTICE_SIZE] = "";
        describe_count(text, sizeof text, test->faults, SELFTEST_FAULTS, "page faults");
        describe_count(text, sizeof text, test->instructions, SELFTEST_INSTRUCTIONS,
                       "instructions");
        const char *reason = strstr(test->refusal.message, "here: ");
        if (test->usable)
            add_item(out, engine_selftest_verdict(test), engine_name(i + 1), text, true);
        else
            add_item(out, "no", engine_name(i + 1),
                     reason ? reason + strlen("here: ") : test->refusal.message, true);
    }
    add_facts(out, &results->machine);
}

static void add_count(struct buffer *out, const char *key, struct count count)
{
    json_key(out, key);
    buffer_format(out, quality_known(count.quality) ? "%llu" : "null",
                  (unsigned long long)count.value);
}

static void add_engine(struct buffer *out, const char *name, const struct engine_selftest *test)
{
    json_open(out, name);
    json_flag(out, "usable", test->usable);
    json_text(out, "reason", test->usable ? NULL : test->refusal.message);
    if (test->usable) {
        json_open(out, "self_test");
        json_flag(out, "passed", engine_selftest_passed(test));
        add_count(out, "page_faults", test->faults);
        add_count(out, "instructions", test->instructions);
        add_count(out, "cycles", test->cycles);
        buffer_add(out, "}");
    }
    buffer_add(out, "}");
}

static void add_environment(struct buffer *out, const struct machine_info *machine)
{
    json_open(out, "environment");
    for (size_t i = 0; i < machine->length; i++) {
        const struct fact *fact = &machine->facts[i];
        json_text(out, fact->key, fact->text[0] ? fact->text : NULL);
    }
    buffer_add(out, "}");
}

static void write_json(struct buffer *out, const struct doctor_results *results)
{
    buffer_add(out, "{");
    json_open(out, "findings");
    for (size_t i = 0; i < results->checks.length; i++) {
        const struct finding *finding = &results->checks.findings[i];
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
    for (size_t i = 0; i < results->engines; i++)
        add_engine(out, engine_name(i + 1), &results->selftests[i]);
    buffer_add(out, "}");
    add_environment(out, &results->machine);
    buffer_add(out, "}\n");
}

/* This check is apart from the others because it needs the table of CPUs. */
static void check_events(struct check_results *results, const struct setup *setup)
{
    const struct cpu_model *cpu = &setup->resolver.cpu;
    if (!setup->machine.has_pmu || results->length == FINDINGS_MAX)
        return;
    struct finding *finding = &results->findings[results->length++];
    char title[NOTICE_SIZE];
    cpu_model_title(cpu, title, sizeof title);
    *finding = (struct finding){"events", .harmless = true};
    if (setup_finds_filter(setup)) {
        text_copy(finding->text, sizeof finding->text,
                  "The hypervisor filters some events, so screens lack their columns. `pmctop "
                  "events` shows which work. Only the host's owner can allow more; in a cloud, a "
                  "larger machine often has them.");
    } else if (!cpu_model_is_known(cpu)) {
        text_format(finding->text, sizeof finding->text,
                    "CPU %s: " NOTE_ARCHITECTURAL
                    ". A configuration file can add a [cpu] section; see pmctop.ini(5).",
                    cpu->id);
    } else {
        *finding = (struct finding){"events", .ok = true};
        text_format(finding->text, sizeof finding->text, "pmctop's table has this CPU: %s.", title);
    }
}

static bool works(const struct doctor_results *results, const char *engine)
{
    for (size_t i = 0; i < results->engines; i++)
        if (strcmp(engine_name(i + 1), engine) == 0)
            return results->selftests[i].usable;
    return false;
}

/* With --strict, this fails after its output unless cycles and instructions can be counted. */
static bool print_checks(struct buffer *out, struct setup *setup, struct options *options,
                         struct error *error)
{
    struct doctor_results results = {0};
    bool counts = false;
    machine_info_read(&results.machine, &setup->machine, setup->proc);
    machine_info_add_libraries(&results.machine);
    for (const char *name; (name = engine_name(results.engines + 1)); results.engines++) {
        struct engine_selftest *test = &results.selftests[results.engines];
        engine_selftest_run(test, setup, name);
        counts |= engine_selftest_passed(test) && test->cycles.value > 0 &&
                  (test->instructions.value > 0 || test->instructions.quality == QUALITY_UNDEFINED);
    }
    checks_run(&results.checks, &setup->machine, setup->proc,
               (struct working_engines){works(&results, "bpf"), works(&results, "papi"),
                                        works(&results, "perf")});
    check_events(&results.checks, setup);
    (options->format->medium == MEDIUM_TABLE ? write_text : write_json)(out, &results);
    return counts || !options->strict ||
           error_fail(error, "cycles and instructions cannot be counted here");
}

/* This fails after its output if a column is wrong, and with --strict also if none has passed. */
static bool print_verification(struct buffer *out, struct setup *setup, struct options *options,
                               struct error *error)
{
    struct machine_info machine;
    machine_info_read(&machine, &setup->machine, setup->proc);
    machine_info_add_libraries(&machine);
    if (setup->machine.has_pmu && isatty(STDERR_FILENO))
        message("running the loads, for less than a minute");
    struct verify_results *results = verify_run(setup, options->engine, error);
    if (!results)
        return false;
    if (options->format->medium == MEDIUM_TABLE) {
        verify_text_add_checks(out, results);
        add_facts(out, &machine);
        verify_text_add_summary(out, results, INDENT);
    } else {
        buffer_add(out, "{");
        verify_json_add(out, results);
        add_environment(out, &machine);
        buffer_add(out, "}\n");
    }
    enum check_verdict verdict = verify_verdict(results);
    verify_free(results);
    if (verdict == VERDICT_WRONG)
        return error_fail(error, "a column is wrong on this machine");
    return verdict == VERDICT_PASSED || !options->strict ||
           error_fail(error, "no column can be checked here");
}

static bool print(struct buffer *out, struct setup *setup, struct options *options,
                  struct error *error)
{
    if (!options->verify && strcmp(options->engine, "auto") != 0)
        return error_usage(error, "doctor takes --engine only with --verify");
    return (options->verify ? print_verification : print_checks)(out, setup, options, error);
}

const struct command cmd_doctor = {
    .name = "doctor",
    .usage = "",
    .summary = "Check what this machine can count, and suggest fixes",
    .description =
        "Check which counters you can use on this machine, and print a fix for each problem. "
        "The output also describes the machine, for a bug report. With --strict, pmctop "
        "exits with status 1 if it cannot count cycles and instructions. With --verify, it "
        "instead checks the hardware columns on loads whose counts are known, and exits with "
        "status 1 if one is wrong.",
    .examples = "  pmctop doctor             Check which counters you can use without sudo\n"
                "  sudo pmctop doctor        Check which counters root can use\n"
                "  pmctop doctor --verify    Check that the hardware columns are right\n",
    .options = {OPTION_VERIFY, OPTION_ENGINE, OPTION_STRICT, OPTION_FORMAT, OPTION_OUTPUT},
    .print = print,
};

/* `pmctop compare`: runs commands in turn until it is clear how they differ. */
#include <stdlib.h>
#include <string.h>

#include "app/compare/command_words.h"
#include "app/compare/measures.h"
#include "app/compare/profiled_run.h"
#include "app/compare/progress.h"
#include "output/report/benchmark_page.h"
#include "util/alloc.h"
#include "util/text.h"

/* A few runs can agree by chance, so an answer is not taken to be clear before this many. */
enum { ROUNDS_BEFORE_CLEAR = 10 };

/* A short command needs a higher frequency than a long-lived view, to get enough samples. */
enum { PROFILE_FREQUENCY = 999, SAMPLES_WANTED = 3000, PROFILE_SHARE_OF_TIME = 4 };

enum round_kind { ROUND_TIMED, ROUND_PROFILED };

struct comparison_state {
    const struct options *options;
    struct benchmark benchmark;
    struct list words[BENCHMARK_COMMANDS_MAX];
    struct list prepare; /* the words of --prepare */
    struct launcher launcher;
    struct run_meter meter;
    struct progress progress;
    struct run_result results[BENCHMARK_COMMANDS_MAX];
    struct profile_request profile;
    struct profile_builder profiles[BENCHMARK_COMMANDS_MAX];
};

static bool finish_run(struct comparison_state *state, bool ok, const char *option,
                       const char *command, struct error *error)
{
    char what[NOTICE_SIZE];
    text_format(what, sizeof what, "%s'%.200s'", option, command);
    if (!ok || state->launcher.workload.status != 0)
        progress_clear(&state->progress);
    return launcher_finish(&state->launcher, ok, what, error);
}

static bool prepare(struct comparison_state *state, struct error *error)
{
    struct launcher *launcher = &state->launcher;
    if (!state->options->prepare)
        return true;
    bool ok = launcher_fork(launcher, (char **)state->prepare.items, error) &&
              workload_start(&launcher->workload, error);
    while (ok && !workload_poll(&launcher->workload))
        launcher_wait(launcher, -1);
    return finish_run(state, ok, "--prepare ", state->options->prepare, error);
}

/* Each round begins with another command, since a run can gain or lose from the one before it. */
static bool run_round(struct comparison_state *state, enum round_kind kind, size_t number,
                      struct error *error)
{
    const struct benchmark *benchmark = &state->benchmark;
    for (size_t i = 0; i < benchmark->command_count; i++) {
        size_t command = (number + i) % benchmark->command_count;
        if (!prepare(state, error))
            return false;
        bool ok = launcher_fork(&state->launcher, (char **)state->words[command].items, error) &&
                  (kind == ROUND_TIMED
                       ? timed_run(&state->meter, &state->launcher, benchmark,
                                   &state->results[command], error)
                       : profiled_run(&state->meter, &state->launcher, &state->profile,
                                      state->options->argv[0], &state->profiles[command], error));
        if (!finish_run(state, ok, "", benchmark->commands[command], error))
            return false;
    }
    return true;
}

static enum stop_reason reason_to_stop(const struct benchmark *benchmark,
                                       const struct options *options)
{
    if (options->runs)
        return benchmark->rounds >= options->runs ? STOP_RUNS : STOP_NONE;
    if (benchmark->rounds >= ROUNDS_BEFORE_CLEAR && benchmark_uncertainty(benchmark) <= 1)
        return STOP_CLEAR;
    return benchmark->rounds >= BENCHMARK_ROUNDS_MIN && benchmark->duration >= options->max_time
               ? STOP_TIME
               : STOP_NONE;
}

static void show_round(struct comparison_state *state)
{
    const struct options *options = state->options;
    char stage[NOTICE_SIZE];
    char limit[CLOCK_TEXT_SIZE];
    clock_format_duration(limit, options->max_time);
    text_format(stage, sizeof stage, "run %zu", state->benchmark.rounds + 1);
    if (options->runs)
        text_append(stage, sizeof stage, " of %zu", (size_t)options->runs);
    else
        text_append(stage, sizeof stage, ", after %.0fs of at most %s",
                    clock_seconds(state->benchmark.duration), limit);
    progress_show(&state->progress, stage, &state->benchmark);
}

static bool time_commands(struct comparison_state *state, struct error *error)
{
    struct benchmark *benchmark = &state->benchmark;
    for (size_t i = 0; i < benchmark->warmup; i++) {
        progress_show(&state->progress, "warming up", benchmark);
        if (!run_round(state, ROUND_TIMED, i, error))
            return false;
    }
    for (int64_t start = clock_read(CLOCK_MONOTONIC); !benchmark->stopped;) {
        show_round(state);
        if (!run_round(state, ROUND_TIMED, benchmark->rounds, error))
            return false;
        benchmark_add_round(benchmark, state->results);
        benchmark->duration = clock_read(CLOCK_MONOTONIC) - start;
        benchmark->stopped = reason_to_stop(benchmark, state->options);
    }
    return true;
}

static bool wants_samples(const struct comparison_state *state, int64_t spent)
{
    const struct options *options = state->options;
    uint64_t most = 0;
    for (size_t i = 0; i < state->benchmark.command_count; i++)
        most = MAX(most, state->profiles[i].profile ? state->profiles[i].profile->count : 0);
    return most < SAMPLES_WANTED && spent < options->max_time / PROFILE_SHARE_OF_TIME &&
           (!options->runs || state->benchmark.profiled_rounds < options->runs);
}

static bool profile_commands(struct comparison_state *state, struct error *error)
{
    struct benchmark *benchmark = &state->benchmark;
    int64_t start = clock_read(CLOCK_MONOTONIC);
    bool ok;
    do {
        progress_show(&state->progress, "profiling", benchmark);
        ok = run_round(state, ROUND_PROFILED, benchmark->profiled_rounds++, error);
    } while (ok && wants_samples(state, clock_read(CLOCK_MONOTONIC) - start));
    for (size_t i = 0; ok && i < benchmark->command_count; i++)
        benchmark->profiles[i] = state->profiles[i].profile;
    return ok;
}

/* The rounds that were finished before a signal, or before a profile failed, are still printed. */
static bool run_and_write(struct comparison_state *state, struct buffer *out, struct error *error)
{
    const struct options *options = state->options;
    struct benchmark *benchmark = &state->benchmark;
    struct error of_gates;
    struct page page;
    bool ok = launcher_open(&state->launcher, error) && time_commands(state, error) &&
              (!options->view.profile || profile_commands(state, error));
    progress_clear(&state->progress);
    launcher_close(&state->launcher);
    if (state->launcher.stop_signal) {
        benchmark->stopped = benchmark->rounds > 0 ? STOP_SIGNAL : STOP_NONE;
        error_set(error, ERROR_OF_COMMAND, "stopped by a signal: %s",
                  strsignal(state->launcher.stop_signal));
        error->status = 128 + state->launcher.stop_signal;
    }
    if (!benchmark->stopped)
        return false;
    page_init(&page, out, options->format, options->view.ascii);
    return benchmark_page_write(&page, benchmark, ok ? error : &of_gates) && ok;
}

static void list_commands(struct comparison_state *state)
{
    const struct options *options = state->options;
    struct benchmark *benchmark = &state->benchmark;
    benchmark->commands = options->operands;
    /* The start of a shell takes time, so either every command gets one or none does. */
    for (size_t i = 0; i < BENCHMARK_COMMANDS_MAX && options->operands[i]; i++) {
        benchmark->through_shell |= command_needs_shell(options->operands[i]);
        benchmark->command_count++;
    }
    for (size_t i = 0; i < benchmark->command_count; i++)
        state->words[i] = command_words(options->operands[i], benchmark->through_shell);
    if (options->prepare)
        state->prepare = command_words(options->prepare, true);
}

static bool print_comparison(struct buffer *out, struct setup *setup, struct options *options,
                             struct error *error)
{
    struct comparison_state *state = xcalloc(1, sizeof *state);
    state->options = options;
    state->benchmark.gates = &options->gates;
    state->benchmark.warmup = options->warmup;
    state->profile = (struct profile_request){
        options->given[OPTION_FREQUENCY] ? (unsigned)options->view.frequency : PROFILE_FREQUENCY,
        .event = PROFILE_EVENT_DEFAULT};
    list_commands(state);
    bool ok =
        view_find_profile_event(&options->view, &setup->events, &state->profile.event, error) &&
        measures_choose(&state->benchmark, &state->meter, setup, options, error);
    if (ok) {
        ok = run_and_write(state, out, error);
        run_meter_close(&state->meter);
    }
    for (size_t i = 0; i < state->benchmark.command_count; i++) {
        command_words_free(&state->words[i]);
        if (state->profiles[i].profile)
            profile_release(profile_builder_finish(&state->profiles[i]));
    }
    command_words_free(&state->prepare);
    free(state);
    return ok;
}

static bool check(const struct options *options, struct error *error)
{
    for (size_t i = 0; i < OPERANDS_MAX && options->operands[i]; i++)
        if (!options->operands[i][strspn(options->operands[i], " \t\n")])
            return error_usage(error, "command %zu is empty", i + 1);
    return !options->runs || !options->given[OPTION_MAX_TIME] ||
           error_usage(error, "--runs and --max-time both say when to stop; give only one");
}

_Static_assert((int)OPERANDS_MAX == (int)BENCHMARK_COMMANDS_MAX, "each operand is a command");

const struct command cmd_compare = {
    .name = "compare",
    .usage = "'COMMAND' 'COMMAND'...",
    .summary = "Run commands in turn, and tell how their times and counts differ",
    .description =
        "Run the commands in turn, until it is clear how each differs from the first in wall time, "
        "CPU time, peak memory and events. Put each command in quotes. A command that fails stops "
        "the comparison. With --fail-above, the exit status is 3 if a measure rose too much.",
    .examples = "  pmctop compare './old data' './new data'    Is the new version faster?\n"
                "  pmctop compare --profile ./old ./new        Name the functions that changed\n"
                "  pmctop compare --fail-above cpu_time=5 ./old ./new\n"
                "                                              Fail a CI job on a regression\n",
    .options = {OPTION_EVENTS, OPTION_EVENTS_DB, OPTION_STRICT, PROFILE_OPTIONS, OPTION_ASCII,
                OPTION_FORMAT, OPTION_OUTPUT, OPTION_FAIL_ABOVE, OPTION_RUNS, OPTION_MAX_TIME,
                OPTION_WARMUP, OPTION_PREPARE},
    .operand = OPERAND_COMMAND,
    .max_operands = OPERANDS_MAX,
    .check = check,
    .prints_report = true,
    .print = print_comparison,
};

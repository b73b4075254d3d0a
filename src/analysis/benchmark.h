/*
 * The results of `pmctop compare`. A round runs each command once, and a command is compared with
 * the first one round by round, so that a slow spell of the machine touches both alike.
 */
#pragma once

#include "analysis/function_gains.h"
#include "analysis/gate.h"

enum { BENCHMARK_COMMANDS_MAX = 8, BENCHMARK_ROUNDS_MIN = 3 };

/* The events follow these. */
enum { MEASURE_OF_WALL, MEASURE_OF_CPU, MEASURE_OF_RSS, MEASURE_OF_FIRST_EVENT };
enum { MEASURES_MAX = MEASURE_OF_FIRST_EVENT + EVENTS_MAX };

/* One measure of one command, over the rounds in which it is known for every command. */
struct measurements {
    struct moments values;
    struct moments differences; /* from the first command's value in the same round */
    double least;
    double most;
    unsigned quality;
};

struct measure {
    char name[NAME_SIZE];
    size_t event; /* its index in the run, from MEASURE_OF_FIRST_EVENT on */
    bool in_nanoseconds;
    bool has_upper_bounds; /* an inexact value is not an estimate, but at most that much */
    struct measurements of[BENCHMARK_COMMANDS_MAX];
};

enum stop_reason { STOP_NONE, STOP_CLEAR, STOP_RUNS, STOP_TIME, STOP_SIGNAL };

struct benchmark {
    size_t command_count;
    const char *const *commands;
    size_t measure_count;
    struct measure measures[MEASURES_MAX];
    const struct gates *gates;
    size_t gated[GATES_MAX]; /* the index of each gate's measure */

    bool through_shell;
    bool kernel_level;
    uint64_t warmup;
    size_t rounds;
    int64_t duration; /* of those rounds */
    enum stop_reason stopped;

    /* Of further rounds, which are sampled and not timed. NULL without --profile. */
    struct profile *profiles[BENCHMARK_COMMANDS_MAX];
    size_t profiled_rounds;
};

/* What one run of a command took of each measure. */
struct run_result {
    struct count counts[MEASURES_MAX];
};

/* `results` has one for each command. */
void benchmark_add_round(struct benchmark *benchmark, const struct run_result *results);

struct value measurements_mean(const struct measurements *measurements);

static inline bool measurements_are_bounds(const struct measure *measure, size_t command)
{
    return measure->has_upper_bounds && measure->of[command].quality;
}

/* The change from the first command to this one. It is unknown between two upper bounds. */
struct difference measure_difference(const struct measure *measure, size_t command);

/*
 * How many times narrower the widest confidence interval must become for a clear answer. It is 1 or
 * less if the answer is clear. With gates, only their verdicts matter.
 */
double benchmark_uncertainty(const struct benchmark *benchmark);

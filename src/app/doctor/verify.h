/* `pmctop doctor --verify`: counts the loads on each engine, and judges the shipped columns. */
#pragma once

#include "app/doctor/verify_bounds.h"
#include "app/setup.h"

enum { VERIFY_RUNS_MAX = 4 * CORE_KINDS_MAX, VERIFY_COLUMNS_MAX = 64 };

enum check_verdict { VERDICT_PASSED, VERDICT_UNCHECKED, VERDICT_WRONG, CHECK_VERDICTS };

/* A shipped column that needs the PMU. It is checked on the first screen that has it. */
struct verify_column {
    char name[NAME_SIZE]; /* an event's column has the name of the event */
    struct column column;
    size_t screen;
    char reason[NOTICE_SIZE]; /* why no engine can pass it, or empty */
    size_t bound_count;       /* 0 if it cannot be counted */
    const struct bound *bounds[BOUNDS_PER_COLUMN_MAX];
};

/* What a column showed for the load of one of its bounds. */
struct verify_check {
    enum check_verdict verdict;
    struct value value;
    char *note; /* why it is unchecked; or if it is wrong, a line for each of its counters */
};

/* One engine on one kind of core. */
struct verify_run {
    const char *engine;
    size_t kind;
    const char *pmu;      /* NULL unless the CPU is hybrid */
    const char *levels;   /* NULL until a load has been counted */
    struct error refusal; /* why the engine cannot work here */
    struct verify_check checks[VERIFY_COLUMNS_MAX][BOUNDS_PER_COLUMN_MAX];
};

struct verify_results {
    const char *reason;    /* why nothing could be checked, or NULL */
    struct buffer changed; /* the user's sections that can change a column, such as [formula ipc] */
    size_t column_count;
    struct verify_column columns[VERIFY_COLUMNS_MAX];
    size_t run_count;
    struct verify_run runs[VERIFY_RUNS_MAX];
};

/* `engine` may be "auto", for all of them. No other thread may be running. NULL on failure. */
struct verify_results *verify_run(const struct setup *setup, const char *engine,
                                  struct error *error);
void verify_free(struct verify_results *results);

/* The values and bounds of the bottleneck column stand for words. */
static inline bool verify_is_word(const struct verify_column *column)
{
    return column->column.kind == COLUMN_BOTTLENECK;
}

static inline const char *verify_word(double number)
{
    return topdown_word((enum share)number);
}

static inline bool verify_is_usable(const struct verify_run *run)
{
    return run->refusal.kind == ERROR_NONE;
}

/* The worst verdict of a column's checks. `reason` is NULL unless that is VERDICT_UNCHECKED. */
enum check_verdict verify_column_verdict(const struct verify_results *results,
                                         const struct verify_run *run, size_t column,
                                         const char **reason);

/* Adds each of a run's columns to the number for its verdict, unless its engine cannot work. */
void verify_count_outcomes(const struct verify_results *results, const struct verify_run *run,
                           size_t columns[CHECK_VERDICTS]);

/* Wrong if any column is wrong, else passed if any has passed. */
enum check_verdict verify_verdict(const struct verify_results *results);

/* A column of a table, and its value for a row. column_registry.h finds a column by its name. */
#pragma once

#include "model/function_rows.h"
#include "model/metric_history.h"
#include "model/query.h"
#include "view/topdown.h"

#define COLUMN_SEPARATORS ", \t\n"

enum column_kind {
    /* The identity columns, which say what a row stands for. */
    COLUMN_PID,
    COLUMN_TID,
    COLUMN_PPID,
    COLUMN_USER,
    COLUMN_START,
    COLUMN_CGROUP,
    COLUMN_CONTAINER,
    COLUMN_COMMAND, /* the name of the task, the group or the function */
    COLUMN_PROCESSES,
    COLUMN_CPU_ID,
    COLUMN_OBJECT,
    /* The measured numbers. */
    COLUMN_METRIC,
    COLUMN_MEMORY,
    /* The numbers of a function. */
    COLUMN_SHARE,
    COLUMN_WEIGHT,
    COLUMN_SAMPLES,
    /* Top-down analysis, as a word and as a stacked bar. */
    COLUMN_BOTTLENECK,
    COLUMN_TOPDOWN,
    /* A sparkline. */
    COLUMN_HISTORY,
};

enum unit {
    UNIT_PLAIN, /* an id or a text */
    UNIT_PERCENT,
    UNIT_RATIO,
    UNIT_NUMBER,
    UNIT_EVENTS, /* events per second, or a count of events in a view of totals */
    UNIT_TIME,   /* nanoseconds */
    UNIT_BYTES,
    UNIT_DATE,
};

struct threshold {
    bool set;
    double number;
};

struct column {
    char name[NAME_SIZE];
    char heading[32]; /* without the "/s" of a rate */
    enum column_kind kind;
    enum unit unit;
    int width;      /* the minimum, in terminal cells */
    int importance; /* a narrow window drops the least important column first */
    const char *help;
    const char *bad; /* what a bad value looks like, and what it means; or NULL */
    struct threshold bad_below;
    struct threshold bad_above;
    bool low_is_bad;
    bool is_rate;    /* one event per second; a view of totals shows the count instead */
    bool is_program; /* a COLUMN_COMMAND that names a task by its program */
    enum memory_field memory;
    struct metric metric;
    struct topdown_inputs topdown;
    bool of_functions; /* it is one of function_columns.h, and suits no other grouping */
    enum function_count count;

    unsigned hidden; /* a bit for each grouping that does not show this column */
    bool extra;      /* shown only if the window has width to spare */
};

/* Each built-in column in turn: those that are not formulas or events. NULL past the last. */
const struct column *column_builtin(size_t index);

/* The built-in column with this name, or NULL. */
const struct column *column_find_builtin(const char *name);

static inline bool column_is_identity(const struct column *column)
{
    return column->kind < COLUMN_METRIC;
}

static inline bool column_is_text(const struct column *column)
{
    return column->kind == COLUMN_USER || column->kind == COLUMN_CGROUP ||
           column->kind == COLUMN_CONTAINER || column->kind == COLUMN_COMMAND ||
           column->kind == COLUMN_OBJECT;
}

static inline bool column_is_topdown(const struct column *column)
{
    return column->kind == COLUMN_BOTTLENECK || column->kind == COLUMN_TOPDOWN;
}

/* A script or a configuration that is older than these columns may use their names for its own. */
static inline bool column_may_be_redefined(const struct column *column)
{
    return column_is_topdown(column) || column->is_program || column->kind == COLUMN_CONTAINER;
}

static inline bool column_is_left_aligned(const struct column *column)
{
    return column_is_text(column) || column_is_topdown(column) || column->kind == COLUMN_HISTORY;
}

static inline bool column_is_number(const struct column *column)
{
    return column->kind == COLUMN_METRIC || column->kind == COLUMN_MEMORY;
}

/* Whether the rows of a grouping have a value for the column. */
bool column_suits(const struct column *column, enum grouping grouping);

/* A bit for each grouping whose rows have no value for the column. */
unsigned column_unsuited(const struct column *column);

static inline bool column_is_shown(const struct column *column, enum grouping grouping)
{
    return !(column->hidden & 1U << grouping);
}

/* The first event that the column needs and the run cannot count, or NULL. */
const struct run_event *column_missing_event(const struct column *column, const struct run *run);

/* A line of a table: a row, or one of the sums [total], [unattributed] and [interrupts]. */
struct line {
    const struct row *row; /* NULL for a total, which has no ids and no memory */
    enum grouping grouping;
    const char *label; /* what a total shows in the command column */
    const struct count *counts;
};

struct line line_of_row(const struct row *row, enum grouping grouping);
struct line line_of_total(const struct result *result);
struct line line_of_unattributed(const struct result *result);
struct line line_of_interrupts(const struct result *result);

struct cell column_cell(const struct column *column, const struct line *line, int64_t duration);

/* The unit of the column's value in this line. That of a weight depends on the sampled event. */
enum unit column_unit(const struct column *column, const struct line *line);

/* Whether a value is past one of the column's thresholds. */
bool column_is_bad(const struct column *column, struct value value);

/* Selects a numeric column's values over time. The column must outlive the result. */
struct metric_history column_history(const struct column *column, struct target target);

/* Sorts the worst values first, unless `reverse`. The column must outlive the result. */
struct order column_order(const struct column *column, bool reverse, double min_cpu);

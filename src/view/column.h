/* What each column means. A column is declared once: in column.c, or as a formula. */
#pragma once

#include "model/metric_history.h"
#include "model/query.h"

enum column_kind {
    /* Identity. */
    COLUMN_PID,
    COLUMN_TID,
    COLUMN_PPID,
    COLUMN_USER,
    COLUMN_START,
    COLUMN_CGROUP,
    COLUMN_COMMAND, /* in a row that is no task's, the name of the group */
    COLUMN_PROCESSES,
    COLUMN_CPU_ID,
    /* Numbers. */
    COLUMN_METRIC,
    COLUMN_MEMORY,
    /* A picture. */
    COLUMN_HISTORY,
};

enum unit {
    UNIT_PLAIN, /* an id or a text */
    UNIT_PERCENT,
    UNIT_RATIO,
    UNIT_NUMBER,
    UNIT_EVENTS, /* whole ones, at least in a view of totals */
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
    int width;      /* the least that its cells need */
    int importance; /* a narrow window drops the lowest first */
    const char *help;
    const char *bad; /* what a bad value looks like, and what it means; or NULL */
    struct threshold bad_below;
    struct threshold bad_above;
    bool low_is_bad;
    bool is_rate; /* of one event for each second; a view of totals has the count in its place */
    enum memory_field memory;
    struct metric metric;

    unsigned hidden; /* a bit for each grouping that leaves it out */
    bool extra;      /* shown only in a window with room to spare */
};

/* Each column in turn that is no formula or event. Returns NULL past the last. */
const struct column *column_builtin(size_t index);

/* The one of those with this name, or NULL. */
const struct column *column_find_builtin(const char *name);

static inline bool column_is_identity(const struct column *column)
{
    return column->kind < COLUMN_METRIC;
}

static inline bool column_is_text(const struct column *column)
{
    return column->kind == COLUMN_USER || column->kind == COLUMN_CGROUP ||
           column->kind == COLUMN_COMMAND;
}

static inline bool column_is_left_aligned(const struct column *column)
{
    return column_is_text(column) || column->kind == COLUMN_HISTORY;
}

static inline bool column_is_number(const struct column *column)
{
    return column->kind == COLUMN_METRIC || column->kind == COLUMN_MEMORY;
}

/* Whether a row of this grouping has a value for it. */
bool column_suits(const struct column *column, enum grouping grouping);

/* A bit for each grouping that it does not suit. */
unsigned column_unsuited(const struct column *column);

static inline bool column_is_shown(const struct column *column, enum grouping grouping)
{
    return !(column->hidden & 1U << grouping);
}

/* The first event of a column that cannot be counted, or NULL. */
const struct run_event *column_missing_event(const struct column *column, const struct run *run);

/* A line of a table: a task's row, or a sum that belongs to no task. */
struct line {
    const struct row *row; /* NULL for a sum, which has no ids and no memory */
    enum grouping grouping;
    const char *label; /* a sum's, in place of a command */
    const struct count *counts;
};

struct line line_of_row(const struct row *row, enum grouping grouping);
struct line line_of_total(const struct result *result);
struct line line_of_unattributed(const struct result *result);

struct cell column_cell(const struct column *column, const struct line *line, int64_t duration);

/* Whether a value is past one of the column's thresholds. */
bool column_is_bad(const struct column *column, struct value value);

/* The values of a column that is a number over time. The series points to the column. */
struct metric_history column_history(const struct column *column, struct target target);

/* Worst first, unless reversed. The order points to the column. */
struct order column_order(const struct column *column, bool reverse, double min_cpu);

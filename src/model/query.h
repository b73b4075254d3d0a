/* Which rows to show, in which order: a pure function of the model and a query. */
#pragma once

#include "metric/metric.h"
#include "model/filter.h"
#include "model/target.h"
#include "util/hash_map.h"

/* What a column holds for a row: a text, or else a value. */
struct cell {
    const char *text;
    struct value value;
};

struct order {
    struct cell (*key)(const void *context, const struct row *row, enum grouping grouping,
                       int64_t duration);
    const void *context;
    bool ascending;
    double min_cpu; /* in percent: rows below it go after the others */
};

struct query {
    enum grouping grouping;
    struct target within;     /* list only its processes or threads */
    bool tree;                /* of processes: each row is the sum of its subtree */
    const struct map *folded; /* the ids of those whose children are hidden, or NULL */
    bool idle;
    bool totals; /* since the start, in place of the newest interval */
    char filter[FILTER_SIZE];
    struct order order;
    size_t limit;        /* 0 for none */
    struct entity *keep; /* a task to list even if it did not run, or NULL */
};

/* Where a row is in a tree. */
struct branch {
    uint64_t parent;   /* its id, or 0 */
    uint64_t going_on; /* a bit for each depth up to 63 at which a sibling follows further down */
    uint32_t depth;
    bool has_children; /* in the sum, whether or not they show */
    bool folded;
    bool context; /* it does not match the filter, but a descendant does */
};

struct entry {
    const struct row *row;
    bool idle;
    struct cell key;
    int tier;
    struct branch branch;
};

/* All zeros is an empty result. It points into the model, and is valid until that changes. */
struct result {
    const struct snapshot *snapshot; /* NULL before the first */
    const struct totals *totals;     /* that the snapshot is the sum of, or NULL */
    struct entry *entries;
    size_t length;
    size_t capacity;
    enum grouping grouping;
    size_t ran; /* rows of those that did, before the filter and the limit */

    struct count total[EVENTS_MAX];        /* of the query's `within` */
    struct count unattributed[EVENTS_MAX]; /* the total, less all rows */
    bool shows_unattributed;               /* it is not zero, and no filter or limit hides it */

    /* Rows that the snapshot does not have. */
    struct snapshot *idle;
    struct rows kept;   /* that of `keep` */
    struct rows groups; /* sums by a grouping, or the members of one such sum */
    struct rows tree;
};

/* Returns false without memory. */
bool query_run(const struct model *model, const struct query *query, struct result *result);
/* Appends an entry that has only its row. NULL without memory. */
struct entry *result_add(struct result *result, const struct row *row, bool idle);
/* What a target did in the result's interval or totals, whether or not the result lists it. */
void result_sum(const struct result *result, const struct target *target, const struct run *run,
                struct target_counts *sum);

/* Whether the rows of a process's subtree may lack some of the subtree's work. */
bool result_lacks_subtree(const struct result *result, const struct entity *process);

void result_free(struct result *result);

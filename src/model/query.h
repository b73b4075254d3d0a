/* Selects, groups, filters and sorts the rows to show. A query never changes the model. */
#pragma once

#include "metric/metric.h"
#include "model/filter.h"
#include "model/query_result.h"
#include "util/hash_map.h"

struct order {
    struct cell (*key)(const void *context, const struct row *row, enum grouping grouping,
                       int64_t duration);
    const void *context;
    bool ascending;
    double min_cpu; /* in percent: rows that used less CPU come after the others */
};

struct query {
    enum grouping grouping;
    struct target within;     /* list only the processes, threads or functions of this target */
    bool tree;                /* list processes as a tree, in which each row sums its subtree */
    const struct map *folded; /* the ids of processes whose children are hidden, or NULL */
    bool idle;
    bool totals;      /* since the start, in place of the newest interval */
    size_t intervals; /* only for functions: how many of the newest to add up; 0 means 1 */
    bool history;     /* only for functions: fill in the result's `history` */
    bool any_profile; /* only for functions: if only one row was sampled, list its functions */
    struct filter filter;
    struct order order;
    size_t limit;        /* 0 for none */
    struct entity *keep; /* an entity to list even if it did not run, or NULL */
};

/* Replaces what `result` held. */
void query_run(const struct model *model, const struct query *query, struct result *result);

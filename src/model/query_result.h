/* The rows that a query lists, in order, with their total. */
#pragma once

#include "metric/metric.h"
#include "model/function_history.h"
#include "model/target.h"

/* What a column holds for a row: a text, or if that is NULL, a value. */
struct cell {
    const char *text;
    struct value value;
};

/* Where a row is in a tree. */
struct branch {
    uint64_t parent;           /* the parent's id, or 0 */
    uint64_t has_next_sibling; /* a bit for each depth, up to 63, at which a sibling follows further
                                  down */
    uint32_t depth;
    bool has_children; /* its sum includes children, whether or not they are listed */
    bool folded;
    bool context; /* listed only because a descendant matches the filter */
};

struct entry {
    const struct row *row;
    bool idle;
    struct cell key;
    int tier;
    struct branch branch;
};

/* All zeros is an empty result. A result points into the model, and is valid until that changes. */
struct result {
    const struct snapshot *snapshot; /* NULL before the first snapshot */
    const struct totals *totals;     /* if `snapshot` is their sum; else NULL */
    struct entry *entries;
    size_t length;
    size_t capacity;
    enum grouping grouping;
    size_t ran; /* how many rows ran, before the filter and the limit */

    struct count total[EVENTS_MAX];        /* of the query's `within` */
    struct count unattributed[EVENTS_MAX]; /* the total, less all rows */
    /* `unattributed` is not zero, and no filter or limit applies */
    bool shows_unattributed;

    /* The sum of the snapshot's interrupts, or those of the open CPU. It is not in the total. */
    struct count interrupts[EVENTS_MAX];
    bool has_interrupts;
    bool shows_interrupts; /* the result has them, and no filter applies */

    /* Only for functions, whose rows have the counts of model/function_rows.h. */
    struct profile *profile; /* the samples that the rows are made from; NULL if unknown */
    struct count counted;    /* what the run counted of the sampled event meanwhile */
    struct function_history history;

    /* Storage for the rows that the snapshot does not have. */
    struct snapshot *idle;
    struct rows kept;   /* the row of the query's `keep` */
    struct rows groups; /* the groups, the members of one group, or the functions */
    struct rows tree;
};

/* Appends an entry that has only its row. */
struct entry *result_add(struct result *result, const struct row *row, bool idle);

/* What a target did in the result's interval or totals, whether or not the result lists it. */
void result_sum(const struct result *result, const struct target *target, const struct run *run,
                struct target_counts *sum);

/* Empties the result for a run with this many events, and keeps its memory. */
void result_clear(struct result *result, size_t events);
void result_free(struct result *result);

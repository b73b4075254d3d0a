/* One metric of one target over time, for sparklines and charts. The newest value comes last. */
#pragma once

#include "metric/metric.h"
#include "model/group_cache.h"
#include "model/target.h"

struct metric_history {
    struct target target;
    const struct metric *metric; /* NULL for memory */
    enum memory_field memory;
    bool low_is_bad;
    bool may_have_ended; /* metric_history_fill must search for an exit, which takes time */
    const struct group_cache *group_cache; /* by the target's grouping, or NULL */
};

/*
 * Fills in a value for each of the newest `length` intervals, and returns their number. If the
 * target or the history is younger than that, only the end of `values` is filled.
 */
size_t metric_history_fill(const struct model *model, const struct metric_history *history,
                           struct value *values, size_t length);

/*
 * Fills in a value for each `step` of time. A step that covers several intervals gets the worst of
 * them. Values are unknown outside the target's life, and where the history has no snapshot.
 */
void metric_history_plot(const struct model *model, const struct metric_history *history,
                         int64_t step, struct value *values, size_t length);

/* What to compute from a target's counts in each interval, and what to do with that figure. */
struct figure_visitor {
    uint64_t key; /* under which the history's cache keeps the figures */
    size_t size;  /* of a figure */
    void (*compute)(const void *context, const struct target_counts *sum, int64_t duration,
                    void *figure);
    void (*visit)(const void *context, size_t step, const void *figure, int64_t duration);
    const void *context;
};

/* Visits each interval in each of the steps that metric_history_plot would fill in. */
void metric_history_visit(const struct model *model, const struct target *target, int64_t step,
                          size_t length, const struct figure_visitor *visitor);

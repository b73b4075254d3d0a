/* A value over time, from the ring. Values are in the order of time, and end with the newest. */
#pragma once

#include "metric/metric.h"
#include "model/group_cache.h"
#include "model/target.h"

struct metric_history {
    struct target target;
    const struct metric *metric; /* NULL for memory */
    enum memory_field memory;
    bool low_is_bad;
    bool may_have_ended; /* metric_history_fill looks for its exit, which takes time */
    const struct group_cache *group_cache; /* by the target's grouping, or NULL */
};

/*
 * A value for each of the newest `length` intervals. Returns how many there are: they lie at the
 * end, and are fewer if the task or the ring is younger.
 */
size_t metric_history_fill(const struct model *model, const struct metric_history *series,
                           struct value *values, size_t length);

/*
 * A value for each `step` of time: the worst, where a step has several intervals. It is unknown
 * outside the task's life, and where the ring has no snapshot.
 */
void metric_history_plot(const struct model *model, const struct metric_history *series,
                         int64_t step, struct value *values, size_t length);

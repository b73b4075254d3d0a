/* What a target did through a whole recording, in a bounded number of steps. */
#pragma once

#include "metric/metric.h"

enum { TIME_SERIES_STEPS_MAX = 512 };

/* Each step is the sum of `stride` intervals. */
struct time_series {
    uint64_t stride;
    size_t events;
    size_t length;
    uint64_t intervals;
    struct time_step {
        int64_t start;
        int64_t duration;
    } steps[TIME_SERIES_STEPS_MAX];
    struct count *counts; /* the counts of each step, one step after another */
};

/* `intervals` is how many will be added at most. */
void time_series_init(struct time_series *series, uint64_t intervals, size_t events);

void time_series_add(struct time_series *series, struct time_step interval,
                     const struct count *counts);

/* Adds to the last step. If `begins` is set, it first begins a new step, if one still fits. */
void time_series_add_to_step(struct time_series *series, bool begins, struct time_step interval,
                             const struct count *counts);
void time_series_free(struct time_series *series);

static inline const struct count *time_series_counts(const struct time_series *series, size_t step)
{
    return series->counts + step * series->events;
}

/* A lasting change of a metric from one level to another. */
struct shift {
    int64_t time;
    struct value before;
    struct value after;
    double weight; /* larger for a change that is steeper, or lasts longer */
};

/* Finds the shifts of a fifth or more that are also larger than `least`. Returns their number. */
size_t time_series_shifts(const struct time_series *series, const struct metric *metric,
                          double least, struct shift shifts[TIME_SERIES_STEPS_MAX]);

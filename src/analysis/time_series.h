/* What a target did through a whole recording, in a bounded number of steps. */
#pragma once

#include "metric/metric.h"

enum { TIME_SERIES_STEPS_MAX = 512 };

/* A step is `stride` intervals, summed. */
struct time_series {
    uint64_t stride;
    size_t events;
    size_t length;
    uint64_t intervals;
    struct stretch {
        int64_t start;
        int64_t duration;
    } steps[TIME_SERIES_STEPS_MAX];
    struct count *counts; /* those of each step, one after another */
};

/* Returns false without memory. */
bool time_series_init(struct time_series *course, uint64_t intervals, size_t events);

/* No more often than it was told of. */
void time_series_add(struct time_series *course, struct stretch interval,
                     const struct count *counts);

/* For a course whose steps are not by number: adds to the last, or begins one if there is room. */
void time_series_add_to_step(struct time_series *course, bool begins, struct stretch interval,
                             const struct count *counts);
void time_series_free(struct time_series *course);

static inline const struct count *time_series_counts(const struct time_series *course, size_t step)
{
    return course->counts + step * course->events;
}

/* From one level to another, which then lasted. */
struct shift {
    int64_t time;
    struct value before;
    struct value after;
    double weight; /* larger for one that is steeper, or lasts longer */
};

/* Finds those of a fifth or more, and of at least `least`. Returns their number. */
size_t time_series_shifts(const struct time_series *course, const struct metric *metric,
                          double least, struct shift shifts[TIME_SERIES_STEPS_MAX]);

/*
 * The whole history reduced to a few cells, for the timeline bar, and the spikes among those cells.
 */
#pragma once

#include "metric/metric.h"
#include "model/model.h"

enum { TIMELINE_MAX = 512 };

/* All zeros is an empty timeline. */
struct timeline {
    size_t length;
    double top; /* the highest value */
    struct span {
        uint64_t first; /* the number of its oldest snapshot */
        uint64_t peak;  /* the number of the snapshot with the highest value */
        struct value value;
        bool spike;
        bool gap;          /* intervals are missing before one of its snapshots */
    } spans[TIMELINE_MAX]; /* oldest first */
};

/* Fills up to `width` cells with a metric of the total. A rise below `least_rise` is no spike. */
void timeline_fill(struct timeline *timeline, const struct ring *ring, const struct metric *metric,
                   size_t width, double least_rise);

/*
 * The last step of timeline_fill, which also sets `top`. A spike is at least a quarter above the
 * median, and a third of the way up to the highest value.
 */
void timeline_mark_spikes(struct timeline *timeline, double least_rise);

/* The cell that has the snapshot with this number. The timeline must not be empty. */
size_t timeline_find(const struct timeline *timeline, uint64_t number);

/* The peak of the nearest spike before or after a snapshot, or 0. */
uint64_t timeline_next_spike(const struct timeline *timeline, uint64_t number, bool later);

/* Measures a target in each interval, once for all the searches for its slowdowns. */
#pragma once

#include "analysis/busy_time.h"

enum { SLOWDOWN_INTERVALS_MAX = 600 };

struct point {
    size_t age;
    int64_t start;  /* of the interval, on the wall clock */
    double weight;  /* the interval's length */
    double badness; /* higher is worse: the lost share, or the negated IPC or CPU% */
    unsigned quality;
    uint16_t rank; /* its place in its list, when that is sorted by badness */
    bool bad;
    struct busy_time busy; /* a point of IPC has only its `cpu` */
};

/* One point for each interval in which the target was busy, oldest first. */
struct target_points {
    uint64_t newest; /* the number of the snapshot that the ages count from */
    struct point_list {
        size_t length;
        struct point points[SLOWDOWN_INTERVALS_MAX];
    } ipc, lost_time, cpu; /* the last has the points of `lost_time`, if the run is per_cpu */
};

/* Looks back from the model's newest snapshot. The caller frees the result. */
struct target_points *target_points_new(const struct target *target, const struct model *model);

/* Whether and when a target slowed down. doc/dashboard.md has the method and its reasons. */
#pragma once

#include "metric/metric.h"
#include "model/target.h"

enum { SLOWDOWN_INTERVALS_MAX = 600, SLOWDOWN_INTERVALS_MIN = 8 };

enum slowdown_kind {
    SLOWDOWN_IPC,  /* the target's IPC fell */
    SLOWDOWN_WAIT, /* the target spent a larger share of its runnable time waiting for a CPU */
};

struct slowdown {
    enum slowdown_kind kind;
    bool enough_data; /* the target ran in enough intervals to tell */
    bool found;

    /*
     * One point for each interval in which the target ran, oldest first. Once a slowdown is found,
     * only the points around its latest episode are kept.
     */
    size_t length;
    struct point {
        size_t age;
        double weight;  /* the interval's length */
        double badness; /* higher is worse */
        double shown;   /* the IPC, or the wait in percent of one CPU */
        unsigned quality;
        bool bad;
    } points[SLOWDOWN_INTERVALS_MAX];

    /* The first and the last point of that episode. */
    size_t onset;
    size_t end;

    /* The means of `shown`: in the good points, and in the bad points of that episode. */
    struct value usual;
    struct value during;
};

void slowdown_find(struct slowdown *slowdown, enum slowdown_kind kind, const struct target *target,
                   const struct model *model);

/* Removes the bad points of all other episodes. Returns false if there are none. */
bool slowdown_isolate(struct slowdown *slowdown);

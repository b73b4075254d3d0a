/* Whether and when a target slowed down. doc/dashboard.md has the method and its reasons. */
#pragma once

#include "metric/metric.h"
#include "model/target.h"

enum { SLOWDOWN_INTERVALS_MAX = 600, SLOWDOWN_INTERVALS_LEAST = 8 };

enum slowdown_kind {
    SLOWDOWN_IPC,  /* its IPC fell */
    SLOWDOWN_WAIT, /* it waited for a CPU for a larger share of its runnable time */
};

struct slowdown {
    enum slowdown_kind kind;
    bool judged; /* it ran in enough intervals to tell */
    bool found;

    /* The intervals in which it ran, oldest first. Once found, those around the latest episode. */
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

    /* The means of `shown` in the good points, and in the bad ones of that episode. */
    struct value usual;
    struct value during;
};

void slowdown_find(struct slowdown *slowdown, enum slowdown_kind kind, const struct target *target,
                   const struct model *model);

/* Takes out the bad points of all other episodes. Returns false if there are none. */
bool slowdown_isolate(struct slowdown *slowdown);

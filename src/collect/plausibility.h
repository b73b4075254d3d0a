/* Notices a PMU whose cycles or instructions cannot be right, as some virtual ones are. */
#pragma once

#include "event/event_set.h"
#include "system/procfs.h"

enum { PLAUSIBILITY_EVENTS = 2 };

/* All zeros is one that has seen no snapshot. */
struct plausibility {
    struct evidence {
        double cpu_time; /* since the last verdict */
        double count;
        bool broken;
    } events[PLAUSIBILITY_EVENTS];
};

/* Marks all counts of an event that does not fit the CPU time. Returns whether there is one. */
bool plausibility_check(struct plausibility *plausibility, struct procfs *proc,
                        const struct event_set *events, const struct run *run,
                        struct snapshot *snapshot);

/* Notices a PMU whose cycles or instructions cannot be right, as some virtual ones are. */
#pragma once

#include "event/event_set.h"
#include "system/procfs.h"

enum { PLAUSIBILITY_EVENTS = 2 };

/* All zeros is the state before the first snapshot. */
struct plausibility {
    struct event_rate {
        double cpu_time; /* summed since the rate was last judged */
        double count;
        bool implausible;
    } events[PLAUSIBILITY_EVENTS];
};

/* Marks all counts of each event that does not fit the CPU time. Returns whether any was. */
bool plausibility_check(struct plausibility *plausibility, struct procfs *proc,
                        const struct event_set *events, const struct run *run,
                        struct snapshot *snapshot);

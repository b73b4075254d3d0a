/* Marks hardware counts that cannot be right: those of a broken PMU, and those after a suspend. */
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

/*
 * Makes a snapshot's hardware counts unknown. A suspend resets the PMU, and on x86 the kernel takes
 * that for an increase of about 2^47 in each counter that was running.
 */
void plausibility_discard_hardware_counts(const struct event_set *events,
                                          struct snapshot *snapshot);

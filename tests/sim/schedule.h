/* Which groups get counters, by the rules of kernel/events/core.c and arch/x86/events/core.c. */
#pragma once

#include "claims.h"

/* Whether the events fit an empty PMU. */
bool schedule_fits(const uint64_t *counters, size_t length);

/* The shares of the time on its kind of core for which a group is on the PMU. */
struct turns {
    double at_first; /* before any rotation: 0 or 1 */
    double in_the_long_run;
};

/* `task` is NULL for a group on a CPU. */
struct turns schedule_turns(const struct claim *claim, const struct task *task);

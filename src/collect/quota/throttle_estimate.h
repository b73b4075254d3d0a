/*
 * Turns a cgroup's throttled time, which the kernel sums over CPUs, into that of its threads.
 * doc/time.md explains the method.
 */
#pragma once

#include "system/cpu_cgroups.h"

/* The waits of the threads in and below a cgroup, in one interval. */
struct cgroup_waits {
    uint64_t sum;
    uint64_t longest;
};

/* How a quota held back a thread that was runnable all the time. All zeros is "not at all". */
struct throttle_estimate {
    double time;
    double time_per_period;
    bool exact;

    /* What the threads have not reported yet, because their wait had not ended. */
    double pending_time;
    double pending_periods;
};

/*
 * Replaces the estimate of the previous interval. `share` is the part of `increase` that belongs to
 * this interval.
 */
void throttle_estimate_update(struct throttle_estimate *estimate, const struct cpu_cgroup *cgroup,
                              const struct throttling *increase, double share,
                              struct cgroup_waits waits);

/* The most for a thread that lived for only a part of the interval, and was runnable this long. */
double throttle_estimate_of_short_life(const struct throttle_estimate *estimate, int64_t period,
                                       uint64_t runnable);

/* The time for which either of two nested quotas held a thread back. Their periods are unrelated.
 */
double throttle_estimate_either(double a, double b, int64_t interval);

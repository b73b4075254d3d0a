#include "collect/quota/throttle_estimate.h"

#include <math.h>

/* A cgroup overruns its quota by up to a kernel tick, and pays that back in the next period. */
#define CPUS_TOLERANCE 0.15

/* The other threads of a cgroup do not matter if they waited less than this share of its time. */
#define NEGLIGIBLE 0.02

void throttle_estimate_update(struct throttle_estimate *estimate, const struct cpu_cgroup *cgroup,
                              const struct throttling *increase, double share,
                              struct cgroup_waits waits)
{
    double time = (double)increase->time * share + estimate->pending_time;
    double periods = (double)increase->throttled_periods * share + estimate->pending_periods;
    *estimate = (struct throttle_estimate){0};
    if (time <= 0)
        return;
    /* A change of the quota ends a throttling, and counts no period. */
    periods = fmax(periods, 1);

    /*
     * In a period, each of the cgroup's CPUs runs it, is throttled, or does other work. That other
     * work is taken to fill up whole CPUs, but to get no more time than the cgroup itself.
     */
    double quota = (double)cgroup->limit / (double)cgroup->period;
    double cpus = time / periods / (double)cgroup->period + quota;
    double least_cpus = fmax(cpus, 1);
    double whole_cpus = ceil(least_cpus - CPUS_TOLERANCE);
    double likely_cpus = fmax(fmin(whole_cpus, cpus + quota), 1);

    /* A thread waits on each throttled CPU, so the longest wait has what the others cannot have. */
    double others = (double)(waits.sum - MIN(waits.longest, waits.sum));
    estimate->time = fmax(time / likely_cpus, fmin(time - others, time / least_cpus));
    estimate->time_per_period = estimate->time / periods;
    estimate->exact = whole_cpus < 2 && share >= 1 && others <= NEGLIGIBLE * time;

    if ((double)waits.longest < estimate->time && (double)waits.sum < time) {
        estimate->pending_time = fmin(time - (double)waits.sum, time / periods);
        estimate->pending_periods = periods * estimate->pending_time / time;
    }
}

double throttle_estimate_of_short_life(const struct throttle_estimate *estimate, int64_t period,
                                       uint64_t runnable)
{
    double periods = fmax(round((double)runnable / (double)period), 1);
    return fmin(estimate->time, periods * estimate->time_per_period);
}

double throttle_estimate_either(double a, double b, int64_t interval)
{
    return a + b - a * b / fmax(fmax(a, b), (double)MAX(interval, 1));
}

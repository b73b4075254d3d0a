/*
 * The thread that does the sampling. It can be held up by the unwinder, or by the files of other
 * processes, so the sampler's thread waits for it only as long as it chooses to.
 */
#pragma once

#include "collect/profile/sampling.h"

/* What the sampler asks for at the end of an interval. */
struct profiler_order {
    struct profile_request request; /* for the next interval */
    pid_t *pids;                    /* see sampling_end_interval; the profiler frees the array */
    size_t pid_count;
    int64_t deadline;
};

struct profiler;

/*
 * Starts the thread, which keeps the capabilities for later requests. If `request` asks for
 * anything, returns only once that is being sampled. Returns NULL on failure.
 */
struct profiler *profiler_start(const struct sampling_setup *setup,
                                const struct profile_request *request, struct error *error);
void profiler_free(struct profiler *profiler);

/* Ends the interval. */
void profiler_send(struct profiler *profiler, struct profiler_order order);

/*
 * Returns the profile for the last order, and with it any that came too late for their own. If that
 * profile does not come in time, the result has the flag PROFILE_LATE, or is NULL before the first.
 */
struct profile *profiler_receive(struct profiler *profiler);

/* The PID of the unwinder, or 0. */
pid_t profiler_unwinder(const struct profiler *profiler);

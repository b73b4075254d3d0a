/* Runs a load in a child process, and counts it with the sampler that every other command uses. */
#pragma once

#include "collect/pmu_support.h"
#include "event/event_set.h"

struct load_request {
    /* The child calls these. Only `work` is counted. `prepare` sets errno if it fails. */
    bool (*prepare)(void *context);
    void (*work)(void *context);
    void *context;

    const char *engine;
    const struct event_set *events;
    struct event_mask wanted;
    int64_t deadline; /* on the monotonic clock; a load that is not done by then is killed */
};

struct load_counts {
    bool engine_refused;
    struct run run;
    struct count counts[EVENTS_MAX];
};

/* No other thread may be running. */
bool load_counter_run(const struct load_request *request, const struct pmu_support *machine,
                      struct load_counts *result, struct error *error);

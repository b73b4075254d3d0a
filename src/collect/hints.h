/* Words for what cannot be counted on this machine, and the command that would change it. */
#pragma once

#include "collect/pmu_support.h"
#include "data/run_info.h"

/* Whether what refuses this user all counters is a perf_event_paranoid above 2. */
bool hint_is_lower_paranoid(const struct pmu_support *machine);

/* Why perf_event_open is refused, with the fix. `program` is how the user started pmctop. */
void hint_on_refusal(const struct pmu_support *machine, const char *program,
                     char text[NOTICE_SIZE]);

/* "The limit of 64 open files PROBLEM. Fix: ..." */
void hint_on_descriptors(const char *problem, char text[NOTICE_SIZE]);

/* Sets the quality and reason of an event whose counter failed to open with the errno `refusal`. */
void hint_on_event(const struct pmu_support *machine, int refusal, struct run_event *event);

/* What limits a run, besides the machine. */
struct limits {
    const char *program;
    bool counters;              /* the engine has any */
    const char *engine_refusal; /* if auto took one without counters, why; else empty */
    bool other_users;           /* the scope reaches processes that are not the user's own */
    bool hidepid;
};

/* Adds a notice to the run for each thing that is missing. Its events must be described. */
void hint_on_run(const struct pmu_support *machine, const struct limits *limits, struct run *run);

/* Words the run's warnings, for an engine that holds counters on this many threads. */
void hint_on_warnings(size_t capacity, bool short_of_descriptors, struct run *run);

extern const char hint_on_held_pmu[];

/* The messages that tell the user what cannot be counted on this machine, and how to fix that. */
#pragma once

#include "collect/pmu_support.h"
#include "data/run_info.h"

/* Whether the fix is to lower perf_event_paranoid, because a value above 2 forbids all counters. */
bool hint_is_lower_paranoid(const struct pmu_support *support);

/* Writes why perf_event_open fails, and the fix. `program` is how the user started pmctop. */
void hint_on_open_error(const struct pmu_support *support, const char *program,
                        char text[NOTICE_SIZE]);

/* Writes "The limit of 64 open files PROBLEM. Fix: ...". */
void hint_on_descriptors(const char *problem, char text[NOTICE_SIZE]);

/* Sets the quality and the reason of an event whose counter failed to open. */
void hint_on_open_failure(const struct pmu_support *support, int open_errno,
                          struct run_event *event);

/* The facts about a run, beyond struct pmu_support, that decide which notices it gets. */
struct run_limits {
    const char *program;
    bool counters;              /* the engine has counters */
    const char *engine_refusal; /* why --engine auto fell back to no counters, or empty */
    bool other_users;           /* the scope reaches processes that are not the user's own */
    bool hidepid;
};

/* Adds a notice for each thing that the run lacks. Call event_probe_describe first. */
void hint_on_run(const struct pmu_support *support, const struct run_limits *limits,
                 struct run *run);

/* Adds a notice if a read of a hardware counter, which takes `cost` nanoseconds, is slow. */
void hint_on_read_cost(int64_t cost, struct run *run);

/* Writes the texts of the run's warnings. The engine has counters for `capacity` threads. */
void hint_on_warnings(size_t capacity, bool short_of_descriptors, struct run *run);

extern const char hint_on_busy_pmu[];

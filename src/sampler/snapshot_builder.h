/* Where snapshots come from: an engine and its collector, plus the times and pmctop's own cost. */
#pragma once

#include "collect/collector.h"
#include "collect/plausibility.h"
#include "system/cpu_load.h"

struct source_options {
    const char *proc_root;
    const char *engine;
    const char *program; /* how the user started pmctop, for advice */
    const struct pmu_support *machine;
    const struct event_set *events;
    const struct scope *scope;
    bool per_cpu; /* rows for CPUs are needed */
    bool strict;  /* every PID of the scope must exist */
    size_t spare; /* descriptors that counters must leave to the main thread */
};

struct source {
    struct procfs *proc;
    struct names *names;
    bool published; /* a snapshot has been made */
    struct engine engine;
    bool engine_open;
    struct collector *collector;
    bool reads_cpus; /* from /proc, since the engine has no rows for them */
    struct cpu_load cpu_load;
    struct plausibility plausibility;
    const struct event_set *events;
    const struct run *run;
    int64_t began;    /* when the interval under way did, on the monotonic clock */
    int64_t own_time; /* pmctop's CPU time then */
};

/*
 * Fills in `run`. All calls on a source come from one thread, which this leaves with only the
 * capabilities that counting needs. Close it after a failure too.
 */
bool source_open(struct source *source, const struct source_options *options,
                 const struct sampling_detail *detail, int64_t interval, struct run *run,
                 struct error *error);
void source_close(struct source *source);

/* These are the fields and the `follow` of struct collector. */
int source_fd(const struct source *source);
bool source_is_due(const struct source *source);
bool source_is_over(const struct source *source);
bool source_follow(struct source *source, struct error *error);

/* Ends the interval. Returns NULL on failure. See collector_ops. */
struct snapshot *source_collect(struct source *source, const struct sampling_detail *detail,
                                int64_t next_duration, struct error *error);

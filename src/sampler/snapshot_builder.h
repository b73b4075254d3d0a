/*
 * Builds each snapshot: selects the engine, runs the collectors, and adds the times, the names, the
 * warnings and pmctop's own cost. All calls on a builder must come from one thread.
 */
#pragma once

#include "collect/collector.h"
#include "collect/plausibility.h"
#include "system/suspend.h"

#define COUNT_COLLECTOR(name) COLLECTOR_INDEX_##name,
enum { COLLECTORS(COUNT_COLLECTOR) COLLECTORS_MAX };

struct snapshot_builder_options {
    const char *proc_root;
    const char *engine;
    const char *program; /* how the user started pmctop, for advice */
    const struct pmu_support *machine;
    const struct event_set *events;
    const struct scope *scope;
    bool per_cpu; /* rows for CPUs are needed */
    bool strict;  /* every PID of the scope must exist */
    size_t spare; /* descriptors that counters must leave to the main thread */
    struct program_rules *program_rules; /* may be NULL */
};

struct snapshot_builder {
    struct procfs *proc;
    struct name_lookup *names;
    bool has_built; /* the first snapshot is done */
    struct engine engine;
    bool engine_started;
    struct sampling_counter sampling;
    struct collector *collectors[COLLECTORS_MAX]; /* the first one provides the processes */
    size_t collector_count;
    bool wants_tick; /* these two are copied from the first collector */
    bool run_ended;
    bool is_last; /* the sampler sets this before it asks for the last snapshot */
    struct plausibility plausibility;
    const struct event_set *events;
    const struct run *run;
    int64_t interval_start;          /* of the current interval, on the monotonic clock */
    int64_t own_time;                /* pmctop's own CPU time at that start */
    struct suspended_time suspended; /* just before the counters were read for that start */
};

/*
 * Fills in `run`, and leaves the calling thread with only the capabilities that counting needs.
 * Close the builder after a failure too.
 */
bool snapshot_builder_open(struct snapshot_builder *builder,
                           const struct snapshot_builder_options *options,
                           const struct sampling_detail *detail, int64_t interval, struct run *run,
                           struct error *error);
void snapshot_builder_close(struct snapshot_builder *builder);

/* Call it when the `fd` of one of the collectors is readable. */
bool snapshot_builder_handle_events(struct snapshot_builder *builder, struct collector *collector,
                                    struct error *error);

/* Ends the interval and returns its snapshot, or NULL on failure. See collector_ops.collect. */
struct snapshot *snapshot_builder_collect(struct snapshot_builder *builder,
                                          const struct sampling_detail *detail,
                                          int64_t next_duration, struct error *error);

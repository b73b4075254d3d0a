/*
 * The interface between the sampler and the collectors, each of which fills in a part of every
 * snapshot. To add a collector, define its collector_ops in a new file and name it in COLLECTORS.
 */
#pragma once

#include "collect/engine.h"
#include "data/snapshot.h"
#include "system/name_lookup.h"
#include "system/process_scope.h"

/* The sampler opens and runs them in this order. Those that provide processes must come first. */
#define COLLECTORS(X)     \
    X(bpf_collector)      \
    X(task_collector)     \
    X(cpu_load_collector) \
    X(quota_collector)    \
    X(profile_collector)

/* The parts of a snapshot that several collectors can provide. Only the first of them is opened. */
enum collector_part {
    /* The rows of processes and threads, and the total. Their collector also times the interval. */
    PROVIDES_PROCESSES = 1 << 0,
};

struct collector_setup {
    struct procfs *proc;
    struct name_lookup *names;
    struct engine *engine;
    const struct event_set *events;
    const struct scope *scope;
    struct sampling_detail detail;
    int64_t interval;
    const char *program; /* how the user started pmctop, for advice */
    size_t descriptors;  /* how many the engine leaves to a profile */
};

/* The first member of each collector's own structure. */
struct collector {
    const struct collector_ops *ops; /* set by the sampler */
    int fd;                          /* readable when handle_events has work, or -1 */
    bool is_last;                    /* set by the sampler: no interval will follow this one */

    /* Only the collector that provides processes sets the rest. */
    int64_t interval_start; /* of the current interval, on the monotonic clock */
    bool wants_tick;        /* handle_events saw the run end, so the last interval should end now */
    bool run_ended; /* the snapshot has the exit of the command, or of the last process of -p */
};

struct collector_ops {
    const char *name;
    unsigned provides; /* collector_part bits; 0 if no other collector has the same data */

    /* Whether this run needs the collector, and can use it. NULL means always. */
    bool (*is_wanted)(const struct collector_setup *setup);

    /* Begins the first interval, or returns NULL. A collector that the build lacks has no `open`.
     */
    struct collector *(*open)(const struct collector_setup *setup, struct run *run,
                              struct error *error);
    void (*close)(struct collector *collector);

    /* Does the work that cannot wait for the end of the interval. Needed only with an `fd`. */
    bool (*handle_events)(struct collector *collector, struct error *error);

    /*
     * Ends the interval and adds to the snapshot, which already has what the earlier collectors
     * provide. The next interval will last `next_duration`, and must have all of `detail`.
     */
    bool (*collect)(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error);

    /* Adds what needs the final rows, with their names, and pmctop's own cost. May be NULL. */
    void (*finish)(struct collector *collector, struct snapshot *snapshot);
};

#define DECLARE_COLLECTOR(name) extern const struct collector_ops name;
COLLECTORS(DECLARE_COLLECTOR)

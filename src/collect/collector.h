/*
 * What the sampler asks of any engine: a snapshot for each interval. There are two kinds. The tally
 * keeps the books for counters on threads, or for none; the bpf engine has counters on CPUs.
 */
#pragma once

#include "collect/engine.h"
#include "data/snapshot.h"
#include "system/name_lookup.h"
#include "system/process_scope.h"

struct collector_setup {
    struct procfs *proc;
    struct names *names;
    struct engine *engine;
    const struct event_set *events;
    const struct scope *scope;
    struct sampling_detail detail;
    int64_t interval;
};

/* The head of each kind's own structure. */
struct collector {
    int fd;        /* readable when `follow` has work, or -1 */
    int64_t began; /* when the interval under way did, on the monotonic clock */
    bool due;      /* `follow` has seen the run end, so the last interval should end now */
    bool over;     /* the command, or the last process named by -p, has been reported as exited */
};

struct collector_ops {
    /* The first interval begins when this returns. NULL on failure. */
    struct collector *(*open)(const struct collector_setup *setup, struct run *run,
                              struct error *error);
    void (*close)(struct collector *collector);

    /* Does what cannot wait for the end of the interval. */
    bool (*follow)(struct collector *collector, struct error *error);

    /*
     * Ends the interval, and fills in the rows, total, losses and census of the snapshot and of its
     * idle part. The next interval is to last `next_duration`, and has `detail` in full.
     */
    bool (*collect)(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error);
};

extern const struct collector_ops task_collector;

/*
 * All that was counted in one interval. The sampler fills and seals a snapshot, then hands it over;
 * from there on it belongs to one thread and does not change.
 */
#pragma once

#include "data/row.h"
#include "data/run_info.h"

/* What pmctop failed to see. */
struct losses {
    uint64_t process_events; /* dropped by netlink */
    uint64_t snapshots;      /* dropped before this one, because nobody took them */
    uint64_t tasks;          /* gone before they were read, or left without a counter */
};

struct process_counts {
    size_t processes;        /* alive and in scope */
    size_t without_counters; /* threads that ran, but for which no descriptors were left */
};

/* What pmctop itself used. */
struct own_cost {
    int64_t cpu_time;
    uint64_t rss;
};

/* What a snapshot should hold besides the tasks that ran. Each part costs time to gather. */
struct sampling_detail {
    struct event_mask events; /* those of the run to put counters on; the others may be unknown */
    bool threads; /* keep each thread's hardware counts apart, at the price of exact process sums */
    bool idle;    /* list the tasks that did not run */
    bool memory;  /* read the memory of those that did */
    bool cgroups; /* notice a move between cgroups in the interval in which it happens */
    bool swap;    /* read swapped memory */
    bool cpus;    /* read how busy each CPU was, if the engine does not count on CPUs */
    pid_t focus;  /* a process to read more of, or 0 */
};

/* What is too costly to read of every process: bytes at the end of the interval. */
struct focused_memory {
    pid_t pid; /* 0 if there is none */
    uint64_t rss;
    uint64_t peak;
    uint64_t swap;
};

struct snapshot {
    int64_t time;     /* the end of the interval, since the epoch */
    int64_t duration; /* as measured by the monotonic clock */
    struct rows processes;
    struct rows threads;  /* of the processes that are split */
    struct rows parts;    /* of those that are divided */
    struct rows cpus;     /* unless the run is per_cpu, at most the time of the whole machine */
    struct rows departed; /* processes that had rows, and exited outside the scope; no counts */

    /* A task that had started by this time may have done work that no row of its has. Else 0. */
    int64_t gap;

    /* Tasks that did not run, or NULL. They are kept apart so that they cost no history. */
    struct snapshot *idle;

    struct losses lost;
    struct process_counts census;
    unsigned warnings; /* a bit for each `enum warning` that holds now */
    bool stuck;        /* the engine could not change over to the events that were asked for */
    bool interrupted;  /* by now, pmctop had been asked to stop */
    struct own_cost cost;
    struct focused_memory focus;

    /* Only in a snapshot that was read from a recording. */
    uint64_t run_id;
    uint64_t number; /* within that run, from 1 */

    atomic_uint references;
    size_t events;
    struct count total[]; /* the processes, and work that belongs to none of them */
};

/* NULL without memory. */
struct snapshot *snapshot_new(size_t events);
struct snapshot *snapshot_new_with_idle(size_t events);
struct snapshot *snapshot_copy(const struct snapshot *snapshot); /* without its idle tasks */
void snapshot_seal(struct snapshot *snapshot);
struct snapshot *snapshot_retain(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* The row of a process or of a thread, or NULL. */
const struct row *snapshot_find(const struct snapshot *snapshot, uint64_t id, bool thread);

/* Work was counted whose task is not known, so it may be missing from any. */
void snapshot_mark_gap(struct snapshot *snapshot);

/* The counts of a task that has no row here. */
void snapshot_zero_counts(const struct snapshot *snapshot, const struct run *run,
                          const struct entity *task, struct count *counts);

/* Whether the rows of a task's subtree may lack some of its work. */
bool snapshot_lacks_subtree(const struct snapshot *snapshot, const struct entity *task);

size_t snapshot_bytes(const struct snapshot *snapshot);
void losses_add(struct losses *sum, const struct losses *more);

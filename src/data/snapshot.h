/*
 * All that was counted in one interval. The sampler fills and seals a sample, then hands it over;
 * from there on it belongs to one thread and does not change.
 */
#pragma once

#include "data/row.h"
#include "data/run_info.h"

/* What pmctop failed to see. */
struct losses {
    uint64_t process_events; /* dropped by netlink */
    uint64_t samples;        /* dropped before this one, because nobody took them */
    uint64_t tasks;          /* gone before they were read, or left without a counter */
};

struct census {
    size_t processes;        /* alive and in scope */
    size_t without_counters; /* threads that ran, but for which no descriptors were left */
};

/* What pmctop itself used. */
struct cost {
    int64_t cpu_time;
    uint64_t rss;
};

/* What a sample should hold besides the tasks that ran. Each part costs time to gather. */
struct detail {
    uint64_t events; /* those of the run to put counters on; the others may be unknown */
    bool threads; /* keep each thread's hardware counts apart, at the price of exact process sums */
    bool idle;    /* list the tasks that did not run */
    bool memory;  /* read the memory of those that did */
    bool cgroups; /* notice a move between cgroups in the interval in which it happens */
    bool swap;    /* read swapped memory */
    bool cpus;    /* read how busy each CPU was, if the engine does not count on CPUs */
    pid_t focus;  /* a process to read more of, or 0 */
};

/* What is too costly to read of every process: bytes at the end of the interval. */
struct focus {
    pid_t pid; /* 0 if there is none */
    uint64_t rss;
    uint64_t peak;
    uint64_t swap;
};

/* Where a sample is in the recording that it was read from. */
struct bookmark {
    uint64_t run;
    uint64_t number; /* in that, from 1 */
    uint32_t volume;
    int64_t offset;
    int64_t time;
};

enum { SUM_GROUPINGS = 3 };

struct sample {
    int64_t time;     /* the end of the interval, since the epoch */
    int64_t duration; /* as measured by the monotonic clock */
    struct rows processes;
    struct rows threads;  /* of the processes that are split */
    struct rows parts;    /* of those that are divided */
    struct rows cpus;     /* unless the run is per_cpu, at most the time of the whole machine */
    struct rows departed; /* processes that had rows, and exited outside the scope; no counts */

    /* In totals: the processes whose rows were dropped, summed by command, user and cgroup. */
    struct rows dropped[SUM_GROUPINGS];
    bool pruned; /* there are such processes */

    /* A task that had started by this time may have done work that no row of its has. Else 0. */
    int64_t gap;

    /* Tasks that did not run, or NULL. They are kept apart so that they cost no history. */
    struct sample *idle;

    struct losses lost;
    struct census census;
    unsigned warnings; /* a bit for each `enum warning` that holds now */
    bool stuck;        /* the engine could not change over to the events that were asked for */
    bool interrupted;  /* by now, pmctop had been asked to stop */
    struct cost cost;
    struct focus focus;
    struct bookmark bookmark;

    atomic_uint references;
    size_t events;
    struct count total[]; /* the processes, and work that belongs to none of them */
};

/* NULL without memory. */
struct sample *sample_new(size_t events);
struct sample *sample_new_with_idle(size_t events);
struct sample *sample_copy(const struct sample *sample); /* without its idle tasks */
void sample_seal(struct sample *sample);
struct sample *sample_retain(struct sample *sample);
void sample_release(struct sample *sample);

/* The row of a process or of a thread, or NULL. */
const struct row *sample_find(const struct sample *sample, uint64_t id, bool thread);

/* Work was counted whose task is not known, so it may be missing from any. */
void sample_mark_gap(struct sample *sample);

/* The counts of a task that has no row here. */
void sample_zero_counts(const struct sample *sample, const struct run *run, const struct task *task,
                        struct count *counts);

/* Whether the rows of a task's subtree may lack some of its work. */
bool sample_lacks_subtree(const struct sample *sample, const struct task *task);

size_t sample_bytes(const struct sample *sample);
void losses_add(struct losses *sum, const struct losses *more);

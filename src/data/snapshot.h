/*
 * All that was counted in one interval. The sampler fills in and seals a snapshot, and then hands
 * it over. From then on, what it says does not change, though its only owner may pack it.
 */
#pragma once

#include "data/contention.h"
#include "data/machine_load.h"
#include "data/packed_rows.h"
#include "data/profile.h"
#include "data/quota.h"
#include "data/run_info.h"

/* What pmctop failed to see. */
struct losses {
    uint64_t process_events; /* dropped by netlink */
    uint64_t snapshots;      /* dropped before this snapshot, because the queue was full */
    uint64_t tasks;          /* gone before they were read, or left without a counter */
};

struct process_counts {
    size_t processes;        /* alive and in scope */
    size_t without_counters; /* threads that ran, but for which no descriptors were left */
    size_t pruned;           /* only in totals: exited processes that gave up their rows */
    size_t pruned_threads;
};

/* What pmctop itself used. */
struct own_cost {
    int64_t cpu_time;
    uint64_t rss;
};

/*
 * Of the processes that ran, whose command line is read again in each interval. That of a young
 * process always is. A process is titled once it has been seen to write over its arguments.
 */
enum title_detail { TITLES_OF_YOUNG, TITLES_OF_TITLED, TITLES_OF_ALL };

/* What the sampler should gather besides the tasks that ran. Each part costs time. */
struct sampling_detail {
    struct event_mask events; /* the events to put counters on; the others may be unknown */
    bool threads; /* keep each thread's hardware counts apart, at the price of exact process sums */
    bool idle;    /* list the tasks that did not run */
    bool memory;  /* read the memory of the tasks that ran */
    bool cgroups; /* notice a move between cgroups in the interval in which it happens */
    bool swap;    /* read swapped memory */
    enum title_detail titles;
    pid_t focus; /* the process whose struct focused_memory is wanted, or 0 */
    struct profile_request profile;
    bool may_profile; /* a request may come later, so the privileges for it must be kept */
};

/* The memory of one process, in bytes. It would cost too much to read this for every process. */
struct focused_memory {
    pid_t pid; /* 0 if there is none */
    uint64_t rss;
    uint64_t peak;
    uint64_t swap;
};

struct snapshot {
    atomic_uint references; /* first, since a copy must not read what other threads change */
    int64_t time;           /* the end of the interval, since the epoch */
    int64_t duration;       /* as measured by the monotonic clock */
    struct rows processes;
    struct rows threads;  /* of the processes whose rows are `split` */
    struct rows parts;    /* of the processes whose rows are `divided` */
    struct rows cpus;     /* if the run is per_cpu; else only CPU time, in an old recording */
    struct rows departed; /* processes that had rows earlier, and exited out of scope; no counts */

    /*
     * While interrupts are traced, a row for each CPU, with their work on that CPU when it had no
     * task to run. That work is in no other row, and not in the total.
     */
    struct rows interrupts;

    struct machine_load machine; /* whatever is counted */
    struct contention contention;
    struct quotas quotas;

    /* If not 0, any task that had started by this time may have done work that no row has. */
    int64_t gap;

    /* Tasks that did not run, or NULL. They are kept apart so that they cost no history. */
    struct snapshot *idle;

    struct profile *profile; /* NULL if none was asked for */

    struct losses lost;
    struct process_counts process_counts;
    unsigned warnings;        /* a bit for each `enum warning` that holds now */
    bool event_switch_failed; /* the engine could not switch to the events that were asked for */
    bool interrupted;         /* pmctop had been asked to stop by the end of this interval */
    const char *engine;       /* it can differ from the run's; NULL in a recording */
    struct own_cost cost;
    struct focused_memory focus;

    /* Only in a snapshot that was read from a recording. */
    uint64_t run_id;
    uint64_t number; /* within that run, from 1 */

    bool packed; /* its rows are, as in the older part of a history: see packed_rows.h */
    size_t events;
    struct count total[]; /* the processes, and work that belongs to none of them */
};

struct snapshot *snapshot_new(size_t events);
struct snapshot *snapshot_new_with_idle(size_t events);
struct snapshot *snapshot_copy(const struct snapshot *snapshot); /* unpacked, without idle tasks */
void snapshot_seal(struct snapshot *snapshot);
struct snapshot *snapshot_retain(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* Takes over the reference, and returns the packed snapshot. That is a copy if this one is shared.
 */
struct snapshot *snapshot_pack(struct snapshot *snapshot);

/* Returns a new reference to the snapshot, or if that is packed, an unpacked copy. */
struct snapshot *snapshot_unpack(struct snapshot *snapshot);

/* Calls `visit` for the entity of each row, idle ones too. */
void snapshot_visit_entities(const struct snapshot *snapshot,
                             void (*visit)(const struct entity *entity, void *context),
                             void *context);

/* The row of a process or of a thread, or NULL. Only a packed snapshot needs the buffer. */
const struct row *snapshot_find(const struct snapshot *snapshot, uint64_t id, bool thread,
                                struct row_buffer *buffer);

/*
 * Iterates over the rows that a grouping of tasks or of sums is made from. These are the rows of
 * the processes, except that threads replace a split process when grouping by thread, and parts
 * replace a divided process in sums. `cursor` starts at 0. Returns NULL past the last. Only a
 * packed snapshot needs the buffer.
 */
const struct row *snapshot_next_row(const struct snapshot *snapshot, enum grouping grouping,
                                    size_t *cursor, struct row_buffer *buffer);

/* Marks all tasks as partial, because some work was counted whose task is not known. */
void snapshot_mark_gap(struct snapshot *snapshot);

/* Replaces the profile with a failed one that has this notice. The snapshot must not be shared. */
void snapshot_drop_profile(struct snapshot *snapshot, const char *notice);

/* The counts of an entity that has no row in this snapshot. In totals, its row may have been
 * pruned. */
void snapshot_zero_counts(const struct snapshot *snapshot, const struct run *run,
                          const struct entity *task, struct count *counts);

/* Whether the rows of a task's subtree may lack some of its work. */
bool snapshot_lacks_subtree(const struct snapshot *snapshot, const struct entity *task);

size_t snapshot_bytes(const struct snapshot *snapshot);
void losses_add(struct losses *sum, const struct losses *more);

/* One process and its threads, kept in step with /proc. */
#pragma once

#include "collect/task/thread.h"
#include "util/array.h"
#include "util/hash_map.h"

struct process {
    pid_t pid;
    uint64_t id;
    struct procfs_stat stat;
    struct procfs_owner owner;
    struct entity *task; /* made when first needed */
    int64_t identified_at;

    /* Set by the tally. */
    bool counted;    /* in scope */
    bool leaving;    /* it fell out of scope in this interval, and its account is closed */
    bool named;      /* by -p */
    bool descendant; /* of the launched command */
    bool leader_exited;
    bool had_row;

    /* The whole process as /proc has it, which includes threads that came and went unseen. */
    struct usage then;
    struct usage now;
    int64_t lead_then; /* how far the threads, read later, may be ahead of `then` in CPU time */
    int64_t lead_now;
    int64_t ahead[USAGE_FIELDS]; /* how far what was reported is ahead of `then` */
    bool churns;                 /* its threads come and go, so /proc is its first source */
    bool ran;
    bool starved; /* it was runnable, but has not run; the kernel adds up a wait only at its end */
    bool exited;
    bool vanished; /* it went before its last usage could be read */
    bool late;     /* counting began in the course of this interval */

    struct list threads;
    struct map threads_by_tid;
    bool listed;      /* `threads` was complete at the start of the interval */
    bool listed_late; /* they were first read well after `then`, and lack the work in between */

    bool inherited;   /* its counters also count the threads that their threads start */
    bool predated;    /* in this interval, threads came and went before those were attached */
    bool unfollowed;  /* a thread was born in this interval that is not in `threads` */
    bool scrambled;   /* an exec replaced its threads: list them anew after this interval */
    bool stopped;     /* the kernel has stopped its counters */
    unsigned refusal; /* the quality that says why it could not be given counters, or 0 */
};

/* Reads a process for the first time. Returns NULL if it is gone, or without memory. */
struct process *process_new(struct task_context *ledger, pid_t pid);
void process_free(struct task_context *ledger, struct process *process);

/* Starts its account: at its birth if that was in this interval, or else from here on. */
void process_begin(struct task_context *ledger, struct process *process);

/* Lists and reads its threads, so that the next interval has each one's start. */
void process_baseline(struct task_context *ledger, struct process *process);

/* Sets `lead_now`, after threads have been read. */
void process_measure_lead(const struct task_context *ledger, struct process *process);

enum cue {
    CUE_TICK,   /* skip it if it did not run */
    CUE_CHANGE, /* read it anyway */
    CUE_EXEC,
};

/* Brings the process and, if it is counted, its threads up to date. */
void process_observe(struct task_context *ledger, struct process *process, enum cue cue);

/* Adds a thread that netlink announced. Returns NULL if it is known, or already gone. */
struct thread *process_add_thread(struct task_context *ledger, struct process *process, pid_t tid);

/* Its task, read again if it is not recent. NULL without memory. */
struct entity *process_task(struct task_context *ledger, struct process *process);

/* Puts a counter on every thread, or on one. These return false if they got none. */
bool process_attach(struct task_context *ledger, struct process *process, unsigned flags);
bool process_attach_thread(struct task_context *ledger, struct process *process,
                           struct thread *thread);

/* Gives up its counters, and what they counted in this interval. */
void process_detach(struct task_context *ledger, struct process *process);

/* Ends its account early: takes the counters' last values, and gives the descriptors back. */
void process_close(struct task_context *ledger, struct process *process);

bool process_has_counters(const struct process *process);
void process_forget_threads(struct task_context *ledger, struct process *process);

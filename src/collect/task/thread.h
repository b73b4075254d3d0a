/*
 * One thread's account for the interval under way. It has two sources: the totals in /proc, which
 * reach back to its birth but vanish with it, and a counter, which begins late but outlives it.
 */
#pragma once

#include "collect/task/task_context.h"

struct thread {
    pid_t pid;
    pid_t tid;
    uint64_t id;
    int64_t start; /* since boot */
    char name[KERNEL_NAME_SIZE];
    struct entity *task; /* made when a row needs it */

    struct usage then; /* at the start of the interval */
    struct usage now;  /* when last seen */
    unsigned cpu;      /* where it was then */
    bool exited;
    bool vanished; /* it went before its last usage could be read */
    bool reported; /* its exit has been in a snapshot */

    uint64_t load;      /* recent CPU time, for the budget */
    uint64_t loaded_at; /* the tick at which that was set */

    struct counter *counter;
    bool has_heirs;         /* that also counts the threads that this one starts */
    bool metered;           /* it had a counter in this interval, which may be closed by now */
    struct count counted[]; /* what that gave */
};

enum activity {
    ACTIVITY_IDLE,
    ACTIVITY_RAN,
    ACTIVITY_UNKNOWN, /* first seen in this interval, but born before it */
};

/* Reads a thread for the first time. Returns NULL if it is gone, or without memory. */
struct thread *thread_new(struct task_context *ledger, pid_t pid, pid_t tid, uint64_t id);
void thread_free(struct task_context *ledger, struct thread *thread);

/*
 * Brings `now` up to date. Unless `even_if_idle`, only if its CPU time has changed: that takes one
 * short file, but leaves the work of a thread that has just woken to the next interval.
 */
void thread_observe(const struct task_context *ledger, struct thread *thread, bool even_if_idle);
void thread_vanish(struct thread *thread);

/* Puts a counter on it. `flags` are perf_flags. Returns 0 or an errno. */
int thread_attach(struct task_context *ledger, struct thread *thread, unsigned flags);

/* Adds what the counter has gathered to `counted`. */
void thread_read(const struct task_context *ledger, struct thread *thread);
void thread_detach(struct task_context *ledger, struct thread *thread);

/*
 * If the counter was read well after /proc, reads both again, so that the next interval starts at
 * one moment for either. Returns whether it did.
 */
bool thread_follow_counter(const struct task_context *ledger, struct thread *thread);

/* It ran if any of its readings moved. */
enum activity thread_activity(const struct thread *thread);

/* Each event's count for the interval, from the better source. */
void thread_counts(const struct task_context *ledger, const struct thread *thread, bool use_counter,
                   struct count *counts);

/* Starts the next interval. */
void thread_restart(const struct task_context *ledger, struct thread *thread);

/* Its recent CPU time, which halves with each tick that it does not run. */
uint64_t thread_load(const struct task_context *ledger, const struct thread *thread);
void thread_add_load(const struct task_context *ledger, struct thread *thread, uint64_t cpu_time);

/*
 * One thread's counts for the current interval. They have two sources: the totals in /proc, which
 * reach back to the thread's birth but vanish with it, and a counter, which is attached later but
 * can still be read after the thread has exited.
 */
#pragma once

#include "collect/task/task_context.h"

struct thread {
    pid_t pid;
    pid_t tid;
    uint64_t id;
    int64_t start; /* since boot */
    char name[KERNEL_NAME_SIZE];
    struct entity *entity; /* made when a row needs it */

    struct usage then; /* at the start of the interval */
    struct usage now;  /* when last seen */
    unsigned cpu;      /* where the thread was last seen */
    enum task_state state;
    uint64_t state_tick; /* the interval in which `state` was first seen */
    int32_t split_carry; /* for time_split_interval */

    /* How far its rows are ahead of /proc, which adds up each of these waits only when it ends. */
    int64_t wait_ahead;
    int64_t io_wait_ahead;

    bool exited;
    bool vanished;      /* the thread was gone before its final usage could be read */
    bool exit_reported; /* an earlier snapshot had the exit */

    uint64_t load;      /* recent CPU time, by which counters are allocated */
    uint64_t loaded_at; /* the tick at which `load` was set */

    struct counter *counter;
    bool counter_is_inherited; /* it also counts the threads that this thread starts */
    bool had_counter;          /* in this interval; the counter may be closed by now */
    struct count counted[];    /* what the counter has given in this interval */
};

enum activity {
    ACTIVITY_IDLE,
    ACTIVITY_RAN,
    ACTIVITY_STUCK,   /* runnable or in uninterruptible sleep, for the whole interval */
    ACTIVITY_UNKNOWN, /* first seen in this interval, but born before it */
};

static inline bool activity_may_be_work(enum activity activity)
{
    return activity == ACTIVITY_RAN || activity == ACTIVITY_UNKNOWN;
}

static inline bool state_is_waiting(enum task_state state)
{
    return state == STATE_RUNNABLE || state == STATE_BLOCKED;
}

/* Reads a thread for the first time. Returns NULL if it is gone. */
struct thread *thread_new(struct task_context *context, pid_t pid, pid_t tid, uint64_t id);
void thread_free(struct task_context *context, struct thread *thread);

/*
 * Brings `now` up to date. Unless `even_if_idle`, a sleeping thread whose CPU time is unchanged is
 * skipped. That test reads only one short file, but leaves the work of a thread that has just woken
 * to the next interval.
 */
void thread_observe(const struct task_context *context, struct thread *thread, bool even_if_idle);
void thread_vanish(struct thread *thread);
void thread_set_state(const struct task_context *context, struct thread *thread,
                      enum task_state state);

/* Puts a counter on the thread. `flags` are perf_flags. Returns 0 or an errno. */
int thread_attach(struct task_context *context, struct thread *thread, unsigned flags);

/* Adds what the counter has gathered to `counted`. */
void thread_read(const struct task_context *context, struct thread *thread);
void thread_detach(struct task_context *context, struct thread *thread);

/*
 * If the counter was read well after /proc, reads both again, so that the next interval starts at
 * the same time for both sources. Returns whether they were read again.
 */
bool thread_follow_counter(const struct task_context *context, struct thread *thread);

/* A thread ran if any of its readings moved. */
enum activity thread_activity(const struct task_context *context, const struct thread *thread);

/* Each event's count for the interval, from the better source. Call it once in an interval. */
void thread_counts(const struct task_context *context, struct thread *thread, bool use_counter,
                   struct count *counts);

/* Starts the next interval. */
void thread_restart(const struct task_context *context, struct thread *thread);

/* The thread's recent CPU time, which halves with each tick. */
uint64_t thread_load(const struct task_context *context, const struct thread *thread);
void thread_add_load(const struct task_context *context, struct thread *thread, uint64_t cpu_time);

/* The state that all parts of the task collector share. */
#pragma once

#include "collect/engine.h"
#include "data/snapshot.h"
#include "system/process_identity.h"
#include "util/hash_map.h"

struct task_context {
    struct procfs *proc;
    struct engine *engine;
    const struct event_set *events;
    const struct scope *scope;
    const struct run *run;
    struct map processes; /* the newest process of each PID; the process table maintains it */
    struct identity_reader identity;
    struct sampling_detail detail;
    bool exact_times;   /* /proc gives each thread's CPU time and wait in nanoseconds */
    bool need_switches; /* an event needs the file that has switches and migrations */

    size_t counters;         /* how many threads have counters now */
    uint64_t tick;           /* the number of the current interval */
    int64_t interval_start;  /* since boot */
    int64_t duration;        /* of the interval that has just ended */
    struct procfs_load load; /* at the end of that interval */
    int64_t attach_grace;    /* a counter attached this early in the interval counts as exact */
    bool may_miss_threads;   /* in this interval, netlink may not have announced every new thread */
};

/* Whether idle tasks get rows. The processes of -p always do. */
static inline bool task_context_shows_idle(const struct task_context *context)
{
    return context->detail.idle || context->scope->pid_count > 0;
}

/* Sets the count of each event that stands for `field`. A run can have one under several names. */
static inline void task_context_set_count(const struct task_context *context, struct count *counts,
                                          enum usage_field field, struct count count)
{
    for (size_t i = 0; i < context->events->length; i++)
        if (context->events->events[i].usage == field &&
            !context->events->events[i].why_unsupported[0])
            counts[i] = count;
}

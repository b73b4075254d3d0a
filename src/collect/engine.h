/*
 * An engine is one way to open and read counters: bpf, papi, perf, or proc, which has none. This
 * file has the interface that each implements, and starts and stops the one that was selected.
 * All calls on an engine must come from one thread.
 */
#pragma once

#include "collect/perf_event.h"
#include "collect/pmu_support.h"
#include "data/run_info.h"
#include "data/snapshot.h"
#include "system/process_scope.h"

struct engine;
struct counter; /* all of the plan's counters on one thread; each engine defines its own */

/* What a run needs of an engine. */
struct engine_request {
    const char *name; /* or "auto" */
    const char *program;
    const struct pmu_support *machine;
    const struct event_set *events;
    const struct scope *scope;
    struct event_mask wanted;
    struct sampling_counter *sampling; /* has the encoding of the first request; or NULL */
    bool wide;     /* the scope is the machine, a cgroup or a command, not chosen processes */
    bool per_cpu;  /* the run needs to know on which CPU work was done */
    pid_t command; /* the launched command, whose total takes counters of its own, or 0 */
    size_t spare;  /* descriptors to leave for the rest of pmctop */
};

struct engine_ops {
    const char *name;
    bool counts_on_cpus;  /* its counters are on CPUs, so they see every user's processes */
    bool needs_privilege; /* a lower perf_event_paranoid is not enough for it */
    bool uses_papi;       /* PAPI must stay loaded, and cannot have one event in two groups */

    /* Whether "auto" should try the engine for this request. NULL means always. */
    bool (*suits)(const struct engine *engine, const struct engine_request *request);

    /* Checks that the engine works here, and fills in its part of `engine`. NULL: no counters. */
    bool (*start)(struct engine *engine, struct procfs *proc, struct error *error);
    void (*stop)(struct engine *engine); /* may be NULL */

    /* Only the engines that put counters on threads have the rest. */

    /* `flags` are perf_flags. Returns NULL with errno set: ESRCH, EACCES, EMFILE or another. */
    struct counter *(*attach)(struct engine *engine, pid_t tid, unsigned flags);

    /* Sets each of the plan's slots to what it counted since the last read. */
    void (*read)(struct engine *engine, struct counter *counter, struct count *slots);
    void (*detach)(struct engine *engine, struct counter *counter);
};

struct engine {
    const struct engine_ops *ops;
    const struct engine_ops
        *successor; /* takes over if the plan gets several groups or fails; or NULL */
    struct pmu_support machine;
    const struct event_set *events;
    const struct scope *scope;
    struct event_mask countable; /* the events for which the engine can open counters */
    struct event_mask wanted;    /* the events that were asked for last */
    bool switch_failed;          /* the engine could not change over to `wanted` */
    struct plan plan;
    bool plan_is_stale; /* other tools have taken counters since it was made, or freed them */
    unsigned splits;    /* how often it has had to count its events one by one */
    int64_t planned_at; /* when the PMU was last tried, on the monotonic clock */
    size_t budget;      /* how many descriptors all counters together may take */
    bool short_of_descriptors; /* the limit on open files is what bounds `capacity` */
    bool ran_out;              /* a thread has gone without counters, since all were taken */
    char refusal[NOTICE_SIZE]; /* why the engine that "auto" tried before this one cannot work */
    pid_t command;             /* as in the request */
    int64_t opened;            /* when the run began, since boot */

    /* The engine's own functions set the rest. */
    size_t descriptors;   /* how many one struct counter takes */
    size_t capacity;      /* the most threads that can have counters; 0 if it has no `attach` */
    bool follows_threads; /* `attach` accepts PERF_THREADS */
    bool pins;            /* its counters are pinned, and so keep others off the PMU */
    bool needs_restart;   /* the engine asks for engine_restart */
    int64_t min_cpu_time; /* the least CPU time from which it can estimate multiplexed events */
    void *state;
};

/* Sets `plan` to one that counts the `wanted` events. */
bool engine_make_plan(struct engine *engine, struct event_mask wanted, struct error *error);

/*
 * Reserves the counter in `machine.sampling`, unless that would leave a group no room at all. Sets
 * `plan_is_stale` if the plan may not run beside it.
 */
void engine_reserve_for_sampling(struct engine *engine);

/* Starts the engine, and limits its capacity to the budget of descriptors. */
bool engine_start(struct engine *engine, struct procfs *proc, struct error *error);
void engine_stop(struct engine *engine);

/* Call it after each interval. Sets `plan_is_stale` if other groups would count better now. */
void engine_review_plan(struct engine *engine, const struct snapshot *snapshot);

/* Whether the engine has to trace interrupts to count the `wanted` events. */
bool engine_traces_interrupts(const struct engine *engine, struct event_mask wanted);

/* Whether the plan is stale, or `wanted` needs other counters than it has. */
bool engine_must_replan(const struct engine *engine, struct event_mask wanted);

/* Like engine_make_plan, but a failure keeps the old plan and sets `switch_failed`. */
void engine_replan(struct engine *engine, struct event_mask wanted);

/*
 * Stops and starts an engine that asks for a restart, or must count other events. If the new events
 * fail, the engine goes on with the old ones. All its counters must have been detached.
 */
bool engine_restart(struct engine *engine, struct procfs *proc, struct event_mask wanted,
                    struct error *error);

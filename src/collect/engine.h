/* The engines, and the choice among them. */
#pragma once

#include "collect/perf_event.h"
#include "collect/pmu_support.h"
#include "data/run_info.h"

struct collector_ops;
struct engine;
struct counter; /* the plan's counters on one thread; each engine has its own */

struct engine_ops {
    const char *name;
    const struct collector_ops *collector;

    /* Checks that the engine works here, and fills in its part of `engine`. */
    bool (*start)(struct engine *engine, struct procfs *proc, struct error *error);
    void (*stop)(struct engine *engine);

    /* The rest is for engines that put counters on threads. */

    /* `flags` are perf_flags. Returns NULL with errno set: ESRCH, EACCES, EMFILE or another. */
    struct counter *(*attach)(struct engine *engine, pid_t tid, unsigned flags);

    /* Gives each of the plan's slots what it counted since the last read. */
    void (*read)(struct engine *engine, struct counter *counter, struct count *slots);
    void (*detach)(struct engine *engine, struct counter *counter);
};

struct engine {
    const struct engine_ops *ops;
    struct pmu_support machine;
    const struct event_set *events;
    struct event_mask countable; /* the events that it can put counters on */
    struct event_mask wanted;    /* those that were asked for last */
    bool stuck;                  /* it could not change over to those */
    struct plan plan;
    size_t budget;             /* of descriptors */
    bool short_of_descriptors; /* the limit on open files is what bounds its capacity */
    bool ran_out;              /* a thread has gone without counters, since all were taken */
    char refusal[NOTICE_SIZE]; /* why the last engine that auto tried before it cannot work */
    pid_t command;             /* as in the request */
    int64_t opened;            /* since boot */

    /* Set by the engine. */
    size_t descriptors;   /* that one counter takes */
    size_t capacity;      /* the most counters that it can hold; 0 if it puts none on threads */
    bool follows_threads; /* attach takes PERF_THREADS */
    bool pins;            /* its counters keep others off the PMU */
    bool needs_restart;   /* it asks for engine_restart */
    int64_t least_span;   /* the CPU time that it needs for an estimate, where events take turns */
    void *state;
};

extern const struct engine_ops bpf_engine;
extern const struct engine_ops papi_engine;
extern const struct engine_ops perf_engine;

struct engine_request {
    const char *name; /* or "auto" */
    const char *program;
    const struct pmu_support *machine;
    const struct event_set *events;
    struct event_mask wanted;
    bool
        wide; /* it counts the whole machine, a cgroup or a command, rather than chosen processes */
    bool per_cpu;  /* it needs to know on which CPU work was done */
    pid_t command; /* that was launched, or 0; its total takes counters of its own */
    size_t spare;  /* descriptors to leave to others */
};

/*
 * Chooses and starts an engine, and describes it and the events in `run`.
 * This and all later calls on the engine must come from one thread.
 */
bool engine_open(struct engine *engine, const struct engine_request *request, struct procfs *proc,
                 struct run *run, struct error *error);
void engine_close(struct engine *engine);

/* Whether `wanted` has other events for it to count than it has now. */
bool engine_must_replan(const struct engine *engine, struct event_mask wanted);

/* Makes its plan that for other events. It keeps the old one if there is none. */
void engine_replan(struct engine *engine, struct event_mask wanted);

/*
 * Stops and starts an engine that is worn, or must count other events. If it cannot count those, it
 * goes on with the old ones. All its counters must have been detached.
 */
bool engine_restart(struct engine *engine, struct procfs *proc, struct event_mask wanted,
                    struct error *error);

/* The name of each engine in turn, "auto" first. Returns NULL past the last. */
const char *engine_name(size_t index);

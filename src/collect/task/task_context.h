/* What the threads, processes and budget of one tally share. */
#pragma once

#include "collect/engine.h"
#include "data/snapshot.h"
#include "system/process_identity.h"
#include "util/hash_map.h"

struct task_context {
    struct procfs *proc;
    struct engine *engine;
    const struct event_set *events;
    const struct run *run;
    const struct map *processes; /* by PID */
    struct identifier identifier;
    struct sampling_detail detail;
    bool exact_times;     /* /proc gives each thread's CPU time and wait in nanoseconds */
    bool watches_cgroups; /* netlink does not tell of a move, so read it whenever a process ran */
    bool need_switches;   /* an event needs the file that has switches and migrations */

    uint64_t last_id;
    size_t counters; /* attached now */
    uint64_t tick;   /* the number of the interval under way */
    int64_t opened;  /* when that began, since boot */
    int64_t grace;   /* a counter attached within this time of that has missed nothing of note */
    bool blind;      /* in this interval, a thread may have been born without netlink saying so */
    bool out_of_memory;
};

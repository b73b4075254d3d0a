/* Finds what was started when a slowdown began. */
#pragma once

#include "analysis/slowdown.h"

enum { NEW_PROCESSES_MAX = 3 };

/* A process that started at that time, with its descendants. */
struct new_process {
    struct entity *busiest; /* the process itself, or a descendant */
    unsigned generations;   /* from the process down to `busiest` */
    uint64_t cpu_time;      /* of all of them, during the slowdown */
};

/* All zeros is an empty list. The busiest come first. */
struct new_processes {
    size_t length;
    struct new_process items[NEW_PROCESSES_MAX];
};

/* Leaves out the victim's own processes, and those that barely ran. */
struct new_processes new_processes_find(const struct slowdown *slowdown,
                                        const struct target *victim, const struct ring *ring);

/* The process that was started. */
struct entity *new_process_root(const struct new_process *started);

void new_processes_free(struct new_processes *list);

/* Reaps the orphans of a launched command, which pmctop adopts, and adds up their usage. */
#pragma once

#include <pthread.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "data/task_usage.h"
#include "util/hash_map.h"

/* One thread reaps the orphans and another counts them, so the lock guards the other fields. */
struct orphans {
    pthread_mutex_t lock;
    struct usage reaped; /* their CPU time and faults, with those of the children they waited for */
    struct map unrelated; /* by PID: children that pmctop had before the command, to leave out */
};

/* What the kernel reported of a child at its end. */
struct usage usage_of_rusage(const struct rusage *from);

/* Reaps the children that have exited, except `except`, whose zombie can hide later ones. */
void orphans_reap(struct orphans *orphans, pid_t except);

/* If `pid` is a zombie child of pmctop, adds its usage and that of the children it waited for. */
bool orphans_add_zombie(struct usage *sum, pid_t pid);

/* Leaves this child out of the usage. Call it before the command runs. */
void orphans_exclude(struct orphans *orphans, pid_t pid);

/* The descendants of a launched command whose parents died first, and who became pmctop's own. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "sample/usage.h"
#include "util/map.h"

/* One thread reaps them and another counts them, so the lock guards the other fields. */
struct orphans {
    pthread_mutex_t lock;
    struct usage reaped; /* their CPU time and faults, with those of the children they waited for */
    struct map unrelated; /* by PID: children that pmctop had before the command, to leave out */
};

/* Collects the children that have exited, but for `spared`. While that is a zombie, it may miss
 * some. */
void orphans_reap(struct orphans *orphans, pid_t spared);

/* Before the command runs: leaves this child out of the usage. Returns false without memory. */
bool orphans_exclude(struct orphans *orphans, pid_t pid);

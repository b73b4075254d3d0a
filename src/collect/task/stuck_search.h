/*
 * Looks for the stuck threads that nothing else reveals. Threads are read only after they have run.
 * That misses one that was woken and has not had a CPU since, and one that was stuck before pmctop
 * started, in a process whose threads were not listed.
 */
#pragma once

#include "collect/task/process.h"

/* Start with all zeros. */
struct stuck_search {
    size_t next; /* the index of the process whose turn it is */

    /* The threads of the last process that are still to be read. */
    pid_t pid;
    pid_t *tids;
    size_t queued;
    size_t capacity;
    bool is_first_read;

    /* The load average at an earlier tick, and for how many updates it has hidden a thread. */
    double load;
    int64_t load_at;
    int64_t high_updates;
};

/* Call it at the end of a tick. It reads threads only if the machine's load is not accounted for.
 */
void stuck_search_run(struct stuck_search *search, struct task_context *context,
                      const struct list *processes);

void stuck_search_free(struct stuck_search *search);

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
    long reads;  /* how many threads may still be read; a large process can overdraw this */
};

/* Call it at the end of a tick. It reads threads only if the machine's load is not accounted for.
 */
void stuck_search_run(struct stuck_search *search, struct task_context *context,
                      const struct list *processes);

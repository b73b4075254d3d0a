/* Decides which threads get counters, when there are not enough counters for all. */
#pragma once

#include "collect/task/process.h"

/*
 * Attaches the first counters, to the busiest processes first. A narrow scope may use all counters.
 * On a whole machine some are held back, since most processes may never run.
 */
void counter_allocator_start(struct task_context *context, const struct list *processes,
                             bool narrow);

/*
 * Call it after each interval. Gives counters to the threads that ran without one, busiest first,
 * and takes them from much less busy threads if need be. Returns how many threads got none.
 */
size_t counter_allocator_rebalance(struct task_context *context, const struct list *processes);

/* Whether all threads of a process could have a counter without taking any from another. */
bool counter_allocator_can_cover(const struct task_context *context, const struct process *process);

/* Decides which threads get the counters that the descriptors, or the engine, allow. */
#pragma once

#include "collect/task/process.h"

/*
 * At the start: attaches the busiest processes first. A narrow scope may use all counters; on a
 * whole machine only a part goes to processes that may never run.
 */
void budget_prime(struct task_context *ledger, const struct list *processes, bool narrow);

/*
 * After each interval: gives counters to the threads that ran without one, busiest first, and
 * takes them from much less busy ones if need be. Returns the number that had to go without.
 */
size_t budget_rebalance(struct task_context *ledger, const struct list *processes);

/* Whether all threads of a process could have a counter without taking any from another. */
bool budget_has_room(const struct task_context *ledger, const struct process *process);

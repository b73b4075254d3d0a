/* Turns a process's account into rows at the end of an interval. */
#pragma once

#include "collect/task/process.h"

/* Adds the rows of a counted process to the snapshot, and starts its next interval. */
void settle_process(struct task_context *ledger, struct process *process,
                    struct snapshot *snapshot);

/* Turns the readings of a process and its threads into rows at the end of an interval. */
#pragma once

#include "collect/task/process.h"

/* Adds the rows of a counted process to the snapshot, and starts its next interval. */
void process_rows_add(struct task_context *context, struct process *process,
                      struct snapshot *snapshot);

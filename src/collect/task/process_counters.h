/* Opens and closes the counters on the threads of one process. */
#pragma once

#include "collect/task/process.h"

/* Put counters on all threads, or on one. They return false if no thread got a counter. */
bool process_attach(struct task_context *context, struct process *process, unsigned flags);
bool process_attach_thread(struct task_context *context, struct process *process,
                           struct thread *thread, unsigned flags);

/* Closes the counters, and discards what they counted in this interval. */
void process_detach(struct task_context *context, struct process *process);

/* Closes the counters before the interval ends, but keeps their last values for its rows. */
void process_finish_counters(struct task_context *context, struct process *process);

#include "collect/task/process_counters.h"

#include <errno.h>

bool process_attach_thread(struct task_context *context, struct process *process,
                           struct thread *thread, unsigned flags)
{
    if (thread->exited || thread->counter || process->refusal == QUALITY_DENIED ||
        context->counters >= context->engine->capacity)
        return false;
    int failure = thread_attach(context, thread, flags);
    if (failure == EACCES || failure == EPERM)
        process->refusal = QUALITY_DENIED;
    else
        process->refusal = failure == EBUSY ? QUALITY_NOT_SCHEDULED : 0;
    return failure == 0;
}

/* Returns true if every living thread has a counter. */
static bool attach_each(struct task_context *context, struct process *process, unsigned flags)
{
    bool all = true;
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        if (!process_attach_thread(context, process, thread, flags) && !thread->counter) {
            if (!process->refusal)
                thread_observe(context, thread, false);
            all &= thread->exited;
        }
    }
    return all;
}

/*
 * A thread that is born while the others get their counters may or may not have inherited one. Each
 * thread is counted exactly once only if none was born, so this tries again if one was.
 */
static bool attach_inherited(struct task_context *context, struct process *process, unsigned flags)
{
    enum { TRIES = 3 };
    for (int tries = 0; tries < TRIES && !process->refusal; tries++) {
        size_t threads = process->threads.length;
        bool all = attach_each(context, process, flags | PERF_THREADS);
        process_list_threads(context, process);
        if (all && process->threads.length == threads)
            return true;
        process_detach(context, process);
    }
    return false;
}

/* Whether a new process has used CPU time that none of the threads with a counter accounts for. */
static bool has_uncounted_work(const struct task_context *context, const struct process *process)
{
    if (process->then.values[USAGE_CPU_TIME] > 0 || !context->exact_times)
        return false;
    uint64_t covered = 0;
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        covered += thread->had_counter ? thread->now.values[USAGE_CPU_TIME] : 0;
    }
    return covered < process->now.values[USAGE_CPU_TIME];
}

bool process_attach(struct task_context *context, struct process *process, unsigned flags)
{
    if (context->engine->follows_threads && !context->detail.threads) {
        process_detach(context, process);
        if (attach_inherited(context, process, flags) && process_has_counters(process))
            process->counter_mode =
                has_uncounted_work(context, process) ? COUNTERS_INHERITED_LATE : COUNTERS_INHERITED;
    }
    if (!process_inherits_counters(process))
        attach_each(context, process, flags);
    return process_has_counters(process);
}

void process_detach(struct task_context *context, struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        thread_detach(context, process->threads.items[i]);
    process->counter_mode = COUNTERS_PER_THREAD;
}

void process_finish_counters(struct task_context *context, struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        bool had_counter = thread->had_counter;
        thread_read(context, thread);
        thread_detach(context, thread);
        thread->had_counter = had_counter;
    }
}

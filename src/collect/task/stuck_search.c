#include "collect/task/stuck_search.h"

enum {
    READS_PER_TICK = 64,
    FIRST_READS_PER_TICK = 1024, /* no thread is read twice for this reason */
};

struct visit {
    struct task_context *context;
    struct process *process;
};

static void read_state(pid_t tid, void *argument)
{
    const struct visit *visit = argument;
    struct procfs_stat stat;
    if (procfs_read_stat(visit->context->proc, visit->process->pid, tid, &stat))
        process_note_waiting(visit->context, visit->process, tid, stat.state);
}

/* Returns the number of threads. */
static long read_states(struct task_context *context, struct process *process)
{
    struct visit visit = {context, process};
    process->states_read = true;
    if (process->stat.threads == 1)
        read_state(process->pid, &visit);
    else
        procfs_list(context->proc, process->pid, read_state, &visit);
    return process->stat.threads;
}

static bool has_sleeping_threads(const struct process *process)
{
    return process_is_counted(process) && !process_has_exited(process) &&
           process->stat.threads > (long)process->runnable + (long)process->blocked;
}

static void read_unlisted(struct task_context *context, const struct list *processes)
{
    long reads = FIRST_READS_PER_TICK;
    for (size_t i = 0; i < processes->length && reads > 0; i++) {
        struct process *process = processes->items[i];
        if (process->thread_list == THREADS_UNLISTED && !process->states_read &&
            has_sleeping_threads(process))
            reads -= read_states(context, process);
    }
}

static void read_in_turn(struct stuck_search *search, struct task_context *context,
                         const struct list *processes)
{
    search->reads = MIN(search->reads + READS_PER_TICK, (long)READS_PER_TICK);
    for (size_t i = 0; i < processes->length && search->reads > 0; i++) {
        struct process *process = processes->items[search->next++ % processes->length];
        if (has_sleeping_threads(process))
            search->reads -= read_states(context, process);
    }
}

/*
 * The kernel publishes no current number of threads in uninterruptible sleep, but the load average
 * includes them.
 */
void stuck_search_run(struct stuck_search *search, struct task_context *context,
                      const struct list *processes)
{
    long runnable = 0;
    long blocked = 0;
    for (size_t i = 0; i < processes->length; i++) {
        const struct process *process = processes->items[i];
        runnable += process->runnable;
        blocked += process->blocked;
    }
    /* Beside pmctop itself, it takes one thread that waits and one that has its CPU. */
    long others = context->load.runnable - 1;
    bool hides_runnable = others >= 2 && others > runnable;
    if (hides_runnable || context->load.last_minute > (double)(runnable + blocked) + 0.3)
        read_unlisted(context, processes);
    if (hides_runnable)
        read_in_turn(search, context, processes);
}

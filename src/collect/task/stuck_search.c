#include "collect/task/stuck_search.h"

#include <math.h>
#include <stdlib.h>

#include "util/clock.h"

enum {
    READS_PER_TICK = 64,
    FIRST_READS_PER_TICK = 1024, /* no thread is read twice for this reason */
    STEADY_UPDATES = 2,          /* one update can catch a thread that runs only briefly */
};

/* The kernel updates the load average every 5 seconds and one tick. This much of the old stays. */
#define LOAD_PERIOD (5010 * MILLISECOND)
#define LOAD_DECAY 0.92

static bool has_sleeping_threads(const struct process *process)
{
    return process_is_counted(process) && !process_has_exited(process) &&
           process->stat.threads > (long)process->runnable + (long)process->blocked;
}

static bool is_unread(const struct process *process)
{
    return process->thread_list == THREADS_UNLISTED && !process->states_read &&
           has_sleeping_threads(process);
}

static void queue_thread(pid_t tid, void *argument)
{
    struct stuck_search *search = argument;
    search->tids = array_reserve(search->tids, &search->capacity, search->queued + 1, sizeof tid);
    search->tids[search->queued++] = tid;
}

static void queue_threads(struct stuck_search *search, struct task_context *context,
                          struct process *process)
{
    search->pid = process->pid;
    search->is_first_read = is_unread(process);
    process->states_read = true;
    if (process->stat.threads == 1)
        queue_thread(process->pid, search);
    else
        procfs_list(context->proc, process->pid, queue_thread, search);
}

static void read_queued_thread(struct stuck_search *search, struct task_context *context)
{
    pid_t tid = search->tids[--search->queued];
    struct process *process = map_get(&context->processes, (uint64_t)search->pid);
    struct procfs_stat stat;
    if (!process || !has_sleeping_threads(process))
        search->queued = 0;
    else if (procfs_read_stat(context->proc, process->pid, tid, &stat))
        process_note_waiting(context, process, tid, stat.state);
}

static void read_in_turn(struct stuck_search *search, struct task_context *context,
                         const struct list *processes, bool (*is_wanted)(const struct process *),
                         long reads)
{
    for (size_t turns = processes->length; reads > 0 && (search->queued > 0 || turns > 0);) {
        if (search->queued > 0) {
            read_queued_thread(search, context);
            reads--;
            continue;
        }
        struct process *process = processes->items[search->next++ % processes->length];
        turns--;
        if (is_wanted(process))
            queue_threads(search, context, process);
    }
}

/* After a burst of work the load is high for a minute, but it falls towards the known threads. */
static void follow_load(struct stuck_search *search, const struct task_context *context,
                        double known)
{
    int64_t updates = (context->interval_start - search->load_at) / LOAD_PERIOD;
    if (search->load_at && updates == 0)
        return;
    double excess = context->load.last_minute - known;
    double kept = pow(LOAD_DECAY, (double)updates);
    /* This is the load that half a hidden thread would have left. */
    bool is_high = search->load_at && excess > (search->load - known) * kept + (1 - kept) / 2;
    search->high_updates = is_high ? search->high_updates + updates : 0;
    search->load = context->load.last_minute;
    search->load_at = context->interval_start;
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
    long unread = 0;
    for (size_t i = 0; i < processes->length; i++) {
        const struct process *process = processes->items[i];
        runnable += process->runnable;
        blocked += process->blocked;
        unread += is_unread(process) ? process->stat.threads : 0;
    }
    /* Beside pmctop itself, it takes one thread that waits and one that has its CPU. */
    long others = context->load.runnable - 1;
    bool hides_runnable = others >= 2 && others > runnable;
    bool hides_blocked = context->load.last_minute > (double)(runnable + blocked) + 0.3;
    follow_load(search, context, (double)(MAX(runnable, others) + blocked));
    /* A search that fits one tick is cheap enough for any suspicion. */
    bool is_short = unread + (long)search->queued <= FIRST_READS_PER_TICK;
    bool has_unread = unread > 0 || (search->queued > 0 && search->is_first_read);
    if (has_unread && (is_short ? hides_runnable || hides_blocked
                                : hides_blocked && search->high_updates >= STEADY_UPDATES))
        read_in_turn(search, context, processes, is_unread, FIRST_READS_PER_TICK);
    if (hides_runnable)
        read_in_turn(search, context, processes, has_sleeping_threads, READS_PER_TICK);
}

void stuck_search_free(struct stuck_search *search)
{
    free(search->tids);
}

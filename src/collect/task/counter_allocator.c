#include "collect/task/counter_allocator.h"

#include <stdlib.h>

#include "collect/task/process_counters.h"
#include "util/debug_log.h"

enum {
    INITIAL_COUNTERS_MAX = 1024, /* counters put on a whole machine's threads before any has run */
    ATTACHES_PER_TICK = 512,     /* keeps a tick short when many threads wake up at once */
};

/* A thread that wants or holds a counter. */
struct candidate {
    struct process *process;
    struct thread *thread;
    uint64_t load;
};

struct candidates {
    struct candidate *items;
    size_t length;
    size_t capacity;
};

static void candidates_add(struct candidates *candidates, struct candidate candidate)
{
    candidates->items = array_reserve(candidates->items, &candidates->capacity,
                                      candidates->length + 1, sizeof candidate);
    candidates->items[candidates->length++] = candidate;
}

static int busiest_first(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)b)->load, ((const struct candidate *)a)->load);
}

static void candidates_sort(struct candidates *candidates)
{
    if (candidates->length > 1)
        qsort(candidates->items, candidates->length, sizeof *candidates->items, busiest_first);
}

static size_t free_counters(const struct task_context *context)
{
    return context->engine->capacity - context->counters;
}

bool counter_allocator_can_cover(const struct task_context *context, const struct process *process)
{
    return process->threads.length <= free_counters(context);
}

static bool just_ran(const struct task_context *context, const struct thread *thread)
{
    return thread->loaded_at == context->tick && thread->load > 0 && !thread->exited;
}

static struct candidates find_waiting(const struct task_context *context,
                                      const struct list *processes)
{
    struct candidates waiting = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        if (!process_is_active(process) || process_inherits_counters(process) ||
            process->refusal == QUALITY_DENIED)
            continue;
        for (size_t j = 0; j < process->threads.length; j++) {
            struct thread *thread = process->threads.items[j];
            if (!thread->counter && just_ran(context, thread))
                candidates_add(&waiting, (struct candidate){process, thread, thread->load});
        }
    }
    candidates_sort(&waiting);
    return waiting;
}

static struct candidates find_holders(const struct task_context *context,
                                      const struct list *processes)
{
    struct candidates holders = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        for (size_t j = 0; j < process->threads.length; j++) {
            struct thread *thread = process->threads.items[j];
            /* An inherited counter also works for threads that have none, so it is never idle. */
            uint64_t load = thread_load(context, thread) +
                            (process_inherits_counters(process) && process_is_active(process));
            if (thread->counter)
                candidates_add(&holders, (struct candidate){process, thread, load});
        }
    }
    candidates_sort(&holders);
    return holders;
}

/*
 * Takes a thread's counter. Inherited counters add up only if every thread has one, so such a
 * process loses them all, and its busy threads then get counters of their own.
 */
static void evict(struct task_context *context, const struct candidate *holder)
{
    struct process *process = holder->process;
    if (!process_inherits_counters(process)) {
        thread_detach(context, holder->thread);
        return;
    }
    size_t before = context->counters;
    process_detach(context, process);
    for (size_t i = 0; i < process->threads.length && context->counters + 1 < before; i++) {
        struct thread *thread = process->threads.items[i];
        if (thread != holder->thread && just_ran(context, thread))
            process_attach_thread(context, process, thread, 0);
    }
}

/* Evicts the least busy holders, while they are below `load`, until `needed` counters are free. */
static void evict_until_free(struct task_context *context, struct candidates *holders,
                             size_t needed, uint64_t load)
{
    while (free_counters(context) < needed && holders->length > 0 &&
           holders->items[holders->length - 1].load < load)
        evict(context, &holders->items[--holders->length]);
}

/* Returns false if no counter was free. `others` is the number of candidates still to come. */
static bool grant(struct task_context *context, const struct candidate *candidate,
                  struct candidates *holders, size_t others)
{
    struct process *process = candidate->process;
    if (candidate->thread->counter || process_inherits_counters(process) ||
        process->refusal == QUALITY_DENIED)
        return true;
    if (context->engine->follows_threads && !process_has_counters(process) &&
        process->threads.length + others <= free_counters(context)) {
        process_attach(context, process, 0);
        return true;
    }
    /* Taking only from a thread half as busy keeps equals from swapping at every tick. */
    evict_until_free(context, holders, 1, candidate->load / 2 + 1);
    if (free_counters(context) == 0) {
        if (!context->engine->ran_out)
            debug_log("all %zu counters are taken, so busy threads go without", context->counters);
        context->engine->ran_out = true;
        return false;
    }
    process_attach_thread(context, process, candidate->thread, 0);
    return true;
}

size_t counter_allocator_rebalance(struct task_context *context, const struct list *processes)
{
    if (context->engine->capacity == 0)
        return 0;
    struct candidates waiting = find_waiting(context, processes);
    struct candidates holders = {0};
    /* Idle threads give up counters until a quarter of all are free for future threads. */
    size_t needed = waiting.length + context->engine->capacity / 4;
    if (waiting.length > 0 && free_counters(context) < needed) {
        holders = find_holders(context, processes);
        evict_until_free(context, &holders, needed, 1);
    }
    size_t without = 0;
    for (size_t i = 0; i < waiting.length; i++)
        without += i >= ATTACHES_PER_TICK ||
                   !grant(context, &waiting.items[i], &holders, waiting.length - i - 1);
    free(waiting.items);
    free(holders.items);
    return without;
}

/* Before any interval, the best guess of how busy a task is comes from its life so far. */
static uint64_t lifetime_load(const struct task_context *context, const struct usage *usage,
                              int64_t start)
{
    double age = clock_seconds(MAX(context->interval_start - start, 10 * MILLISECOND));
    return (uint64_t)((double)usage->values[USAGE_CPU_TIME] / age);
}

static void attach_at_start(struct task_context *context, struct process *process,
                            size_t *allowance, bool narrow)
{
    size_t threads = (size_t)process->stat.threads;
    bool within_allowance = threads <= *allowance;
    /* Reading every thread of a large machine would delay the first frame by seconds. */
    if (within_allowance || narrow || threads == 1 || context->detail.threads ||
        state_is_waiting(process->stat.state))
        process_baseline(context, process);
    if (within_allowance) {
        process_entity(context, process);
        if (context->engine->capacity == 0 ||
            (counter_allocator_can_cover(context, process) && process_attach(context, process, 0)))
            *allowance -= threads;
    }
    if ((narrow || process->stat.state == STATE_RUNNABLE) && !process_has_counters(process)) {
        process_mark_active(process);
        for (size_t i = 0; i < process->threads.length; i++) {
            struct thread *thread = process->threads.items[i];
            thread_add_load(context, thread, lifetime_load(context, &thread->now, thread->start));
        }
    }
}

void counter_allocator_start(struct task_context *context, const struct list *processes,
                             bool narrow)
{
    struct candidates order = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        uint64_t load = lifetime_load(context, &process->now, process->stat.start);
        if (process_is_counted(process) && !process_has_exited(process) &&
            !process_has_counters(process))
            candidates_add(
                &order,
                (struct candidate){process, NULL,
                                   load + (process->stat.state == STATE_RUNNABLE ? SECOND : 0)});
    }
    candidates_sort(&order);

    size_t capacity = context->engine->capacity;
    size_t allowance = narrow ? capacity : MIN(capacity / 2, (size_t)INITIAL_COUNTERS_MAX);
    if (capacity == 0)
        allowance = INITIAL_COUNTERS_MAX;
    for (size_t i = 0; i < order.length; i++)
        attach_at_start(context, order.items[i].process, &allowance, narrow);
    free(order.items);
    counter_allocator_rebalance(context, processes);
}

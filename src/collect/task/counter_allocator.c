#include "collect/task/counter_allocator.h"

#include <stdlib.h>

enum {
    PRIMED_MAX = 1024,       /* counters put on a whole machine's threads before any has run */
    ATTACHES_PER_TICK = 512, /* keeps a tick short when a crowd wakes up */
};

struct claim {
    struct process *process;
    struct thread *thread;
    uint64_t load;
};

struct claims {
    struct claim *items;
    size_t length;
    size_t capacity;
};

static void claims_add(struct task_context *ledger, struct claims *claims, struct claim claim)
{
    struct claim *items =
        array_reserve(claims->items, &claims->capacity, claims->length + 1, sizeof claim);
    if (!items) {
        ledger->out_of_memory = true;
        return;
    }
    claims->items = items;
    items[claims->length++] = claim;
}

static int busiest_first(const void *a, const void *b)
{
    return COMPARE(((const struct claim *)b)->load, ((const struct claim *)a)->load);
}

static void claims_sort(struct claims *claims)
{
    if (claims->length > 1)
        qsort(claims->items, claims->length, sizeof *claims->items, busiest_first);
}

static size_t free_counters(const struct task_context *ledger)
{
    return ledger->engine->capacity - ledger->counters;
}

bool budget_has_room(const struct task_context *ledger, const struct process *process)
{
    return process->threads.length <= free_counters(ledger);
}

static bool just_ran(const struct task_context *ledger, const struct thread *thread)
{
    return thread->loaded_at == ledger->tick && thread->load > 0 && !thread->exited;
}

static struct claims find_wanting(struct task_context *ledger, const struct list *processes)
{
    struct claims wanting = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        if (!process->ran || process->inherited || process->refusal == QUALITY_DENIED)
            continue;
        for (size_t j = 0; j < process->threads.length; j++) {
            struct thread *thread = process->threads.items[j];
            if (!thread->counter && just_ran(ledger, thread))
                claims_add(ledger, &wanting, (struct claim){process, thread, thread->load});
        }
    }
    claims_sort(&wanting);
    return wanting;
}

static struct claims find_holders(struct task_context *ledger, const struct list *processes)
{
    struct claims holders = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        for (size_t j = 0; j < process->threads.length; j++) {
            struct thread *thread = process->threads.items[j];
            /* An inherited counter also works for threads that have none, so it is never idle. */
            uint64_t load = thread_load(ledger, thread) + (process->inherited && process->ran);
            if (thread->counter)
                claims_add(ledger, &holders, (struct claim){process, thread, load});
        }
    }
    claims_sort(&holders);
    return holders;
}

/* Inherited counters only add up if every thread has one. The busy threads then get their own. */
static void evict(struct task_context *ledger, const struct claim *holder)
{
    struct process *process = holder->process;
    if (!process->inherited) {
        thread_detach(ledger, holder->thread);
        return;
    }
    size_t before = ledger->counters;
    process_detach(ledger, process);
    for (size_t i = 0; i < process->threads.length && ledger->counters + 1 < before; i++) {
        struct thread *thread = process->threads.items[i];
        if (thread != holder->thread && just_ran(ledger, thread))
            process_attach_thread(ledger, process, thread);
    }
}

/* Evicts the least busy holders, while they are below `load`, until `room` counters are free. */
static void make_room(struct task_context *ledger, struct claims *holders, size_t room,
                      uint64_t load)
{
    while (free_counters(ledger) < room && holders->length > 0 &&
           holders->items[holders->length - 1].load < load)
        evict(ledger, &holders->items[--holders->length]);
}

/* Returns false if there was no room. `others` is the number of claims still to come. */
static bool grant(struct task_context *ledger, const struct claim *claim, struct claims *holders,
                  size_t others)
{
    struct process *process = claim->process;
    if (claim->thread->counter || process->inherited || process->refusal == QUALITY_DENIED)
        return true;
    if (ledger->engine->follows_threads && !process_has_counters(process) &&
        process->threads.length + others <= free_counters(ledger)) {
        process_attach(ledger, process, 0);
        return true;
    }
    /* Taking only from a thread half as busy keeps equals from swapping at every tick. */
    make_room(ledger, holders, 1, claim->load / 2 + 1);
    if (free_counters(ledger) == 0) {
        ledger->engine->ran_out = true;
        return false;
    }
    process_attach_thread(ledger, process, claim->thread);
    return true;
}

size_t budget_rebalance(struct task_context *ledger, const struct list *processes)
{
    if (ledger->engine->capacity == 0)
        return 0;
    struct claims wanting = find_wanting(ledger, processes);
    struct claims holders = {0};
    /* Idle threads give back enough for a quarter to be free for those yet to be born. */
    size_t room = wanting.length + ledger->engine->capacity / 4;
    if (wanting.length > 0 && free_counters(ledger) < room) {
        holders = find_holders(ledger, processes);
        make_room(ledger, &holders, room, 1);
    }
    size_t without = 0;
    for (size_t i = 0; i < wanting.length; i++)
        without += i >= ATTACHES_PER_TICK ||
                   !grant(ledger, &wanting.items[i], &holders, wanting.length - i - 1);
    free(wanting.items);
    free(holders.items);
    return without;
}

/* Before any interval, the best guess of how busy a task is comes from its life so far. */
static uint64_t lifetime_load(const struct task_context *ledger, const struct usage *usage,
                              int64_t start)
{
    double age = clock_seconds(MAX(ledger->opened - start, 10 * MILLISECOND));
    return (uint64_t)((double)usage->values[USAGE_CPU_TIME] / age);
}

static void prime(struct task_context *ledger, struct process *process, size_t *allowance,
                  bool narrow)
{
    size_t threads = (size_t)process->stat.threads;
    bool favoured = threads <= *allowance;
    /* Reading every thread of a large machine would delay the first frame by seconds. */
    if (favoured || narrow || threads == 1 || ledger->detail.threads || process->stat.running)
        process_baseline(ledger, process);
    if (favoured) {
        process_task(ledger, process);
        if (ledger->engine->capacity == 0 ||
            (budget_has_room(ledger, process) && process_attach(ledger, process, 0)))
            *allowance -= threads;
    }
    if ((narrow || process->stat.running) && !process_has_counters(process)) {
        process->ran = true;
        for (size_t i = 0; i < process->threads.length; i++) {
            struct thread *thread = process->threads.items[i];
            thread_add_load(ledger, thread, lifetime_load(ledger, &thread->now, thread->start));
        }
    }
}

void budget_prime(struct task_context *ledger, const struct list *processes, bool narrow)
{
    struct claims order = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        uint64_t load = lifetime_load(ledger, &process->now, process->stat.start);
        if (process->counted && !process->exited && !process_has_counters(process))
            claims_add(ledger, &order,
                       (struct claim){process, NULL, load + (process->stat.running ? SECOND : 0)});
    }
    claims_sort(&order);

    size_t capacity = ledger->engine->capacity;
    size_t allowance = narrow ? capacity : MIN(capacity / 2, (size_t)PRIMED_MAX);
    if (capacity == 0)
        allowance = PRIMED_MAX;
    for (size_t i = 0; i < order.length; i++)
        prime(ledger, order.items[i].process, &allowance, narrow);
    free(order.items);
    budget_rebalance(ledger, processes);
}

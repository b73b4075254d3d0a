#include "collect/task/command_total.h"

#include "util/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct family {
    struct orphans *orphans;
    struct engine engine;    /* as at the launch, since its plan can change */
    struct counter *counter; /* inherited by every descendant; NULL where refused */

    /* These are all since the launch. */
    uint64_t counted[EVENTS_MAX];  /* by the counter */
    uint64_t missed[EVENTS_MAX];   /* what /proc shows that the counter lacks */
    uint64_t reported[EVENTS_MAX]; /* in snapshots */
    bool gap;                      /* the kernel has stopped counting a member */

    struct count latest[EVENTS_MAX]; /* what the counter has given that is not yet in `counted` */
};

struct family *family_new(struct task_context *ledger, const struct scope *scope)
{
    struct engine *engine = ledger->engine;
    struct family *family = xcalloc(1, sizeof *family);
    if (!family)
        return NULL;
    family->orphans = scope->orphans;
    family->engine = *engine;
    if (engine->capacity == 0)
        return family;
    /* Beside pinned sets that leave it no room, it would count only the tasks that have none. */
    unsigned flags = PERF_DESCENDANTS | PERF_ON_EXEC;
    if (engine->pins && !pmu_support_fits_twice(&engine->machine, &engine->plan))
        flags |= PERF_SOFTWARE_ONLY;
    family->counter = perf_engine.attach(&family->engine, scope->command, flags);
    return family;
}

void family_free(struct family *family)
{
    if (family && family->counter)
        perf_engine.detach(&family->engine, family->counter);
    free(family);
}

bool family_exclude_others(struct family *family, const struct list *processes)
{
    for (size_t i = 0; i < processes->length; i++) {
        const struct process *process = processes->items[i];
        if (!process->descendant && process->stat.ppid == getpid() &&
            !orphans_exclude(family->orphans, process->pid))
            return false;
    }
    pthread_mutex_lock(&family->orphans->lock);
    family->orphans->reaped = (struct usage){0};
    pthread_mutex_unlock(&family->orphans->lock);
    return true;
}

void family_read(struct family *family)
{
    struct count slots[SLOTS_MAX];
    struct count events[EVENTS_MAX];
    if (!family->counter)
        return;
    perf_engine.read(&family->engine, family->counter, slots);
    plan_fold(&family->engine.plan, slots, events);
    counts_add(family->latest, events, family->engine.plan.event_count);
}

void family_mark_gap(struct family *family)
{
    family->gap = true;
}

struct proc_total {
    struct usage usage;
    bool lacks_children; /* a member leaves its children to the kernel, which adds them nowhere */
};

/*
 * The usage of the members and of the children that they have waited for. A member that can still
 * be found now is in no reading of its parent's so far, and so none is added twice.
 */
static struct proc_total total_in_proc(const struct task_context *ledger,
                                       const struct family *family, const struct list *processes)
{
    pthread_mutex_lock(&family->orphans->lock);
    struct proc_total total = {family->orphans->reaped, false};
    for (size_t i = 0; i < processes->length; i++) {
        const struct process *process = processes->items[i];
        if (!process->descendant || process->vanished ||
            map_get(ledger->processes, (uint64_t)process->pid) != process ||
            procfs_read_cpu_time(ledger->proc, process->pid) < 0)
            continue;
        /* /proc rounds the CPU time of a process's children down to clock ticks. */
        bool added = process->exited && orphans_add_zombie(&total.usage, process->pid);
        for (int field = 0; !added && field < USAGE_FIELDS; field++)
            total.usage.values[field] +=
                process->now.values[field] + process->stat.children.values[field];
        total.usage.known |= process->stat.children.known;
        total.lacks_children |= process->stat.ignores_children;
    }
    pthread_mutex_unlock(&family->orphans->lock);
    return total;
}

/* /proc has the exit's own work too; but far more than that, and the counter was stopped. */
static bool counter_falls_short(const struct family *family, const struct usage *usage)
{
    uint64_t counted = family->counted[EVENT_TASK_CLOCK] + family->latest[EVENT_TASK_CLOCK].value;
    return usage->values[USAGE_CPU_TIME] > counted + counted / 2 + 30 * MILLISECOND;
}

/* /proc was read after the counter, so it shows a gap only if it leads a later reading too. */
static void measure_gap(const struct task_context *ledger, struct family *family,
                        const struct usage *usage)
{
    if (!family->gap && !counter_falls_short(family, usage))
        return;
    family_read(family);
    family->gap |= counter_falls_short(family, usage);
    for (size_t i = 0; family->gap && i < ledger->events->length; i++) {
        uint64_t in_proc = usage->values[ledger->events->events[i].usage];
        uint64_t counted = family->counted[i] + family->latest[i].value;
        family->missed[i] = MAX(family->missed[i], in_proc - MIN(in_proc, counted));
    }
}

/* Gives each event's count since the launch, with the quality that it has in this interval. */
static void measure(const struct task_context *ledger, struct family *family,
                    const struct list *processes, struct count *wholes)
{
    struct proc_total in_proc = total_in_proc(ledger, family, processes);
    for (size_t i = 0; i < ledger->events->length; i++) {
        enum usage_field field = ledger->events->events[i].usage;
        family->counted[i] += family->latest[i].value;
        if (family->counter)
            wholes[i] = (struct count){family->counted[i], family->latest[i].quality};
        else if (usage_has(&in_proc.usage, field))
            wholes[i] = (struct count){in_proc.usage.values[field],
                                       in_proc.lacks_children ? QUALITY_PARTIAL : 0};
        else
            wholes[i] = (struct count){.quality = QUALITY_NOT_ATTACHED};
    }
    if (!family->counter)
        return;
    memset(family->latest, 0, sizeof family->latest);
    measure_gap(ledger, family, &in_proc.usage);
    for (size_t i = 0; family->gap && i < ledger->events->length; i++) {
        wholes[i].value += family->missed[i];
        wholes[i] = count_partial(wholes[i]);
    }
}

void family_complete(const struct task_context *ledger, struct family *family,
                     const struct list *processes, struct snapshot *snapshot)
{
    struct count wholes[EVENTS_MAX];
    measure(ledger, family, processes, wholes);
    bool rows_missed = snapshot->lost.tasks > 0;
    for (size_t i = 0; i < ledger->events->length; i++) {
        struct count *total = &snapshot->total[i];
        struct count whole = wholes[i];
        if (ledger->run->events[i].quality)
            continue;
        if (!quality_known(whole.quality)) {
            if (rows_missed)
                *total = count_partial(*total);
            continue;
        }
        uint64_t due = whole.value - MIN(whole.value, family->reported[i]);
        /* The clock is the first event, so this is settled before any other asks. */
        rows_missed |= i == EVENT_TASK_CLOCK && due > total->value + MILLISECOND;
        *total = (struct count){MAX(total->value, due),
                                whole.quality | (total->quality & QUALITY_SCALED)};
        family->reported[i] += total->value;
    }
}

#include "counter/family.h"

#include <stdlib.h>
#include <unistd.h>

#include "proc/orphans.h"

struct family {
    pid_t command;
    struct engine engine;            /* as at the launch, since its plan can change */
    struct counter *counter;         /* inherited by every descendant; NULL where refused */
    struct count latest[EVENTS_MAX]; /* what it counted in this interval */
    bool gap;
    struct usage reaped;           /* of the orphans */
    uint64_t counted[EVENTS_MAX];  /* since the launch */
    uint64_t reported[EVENTS_MAX]; /* in samples, since the launch */
};

struct family *family_new(struct ledger *ledger, pid_t command)
{
    struct engine *engine = ledger->engine;
    struct family *family = calloc(1, sizeof *family);
    if (!family)
        return NULL;
    family->command = command;
    family->engine = *engine;
    if (engine->capacity == 0)
        return family;
    /* Beside pinned sets that leave it no room, it would count only the tasks that have none. */
    unsigned flags = PERF_DESCENDANTS | PERF_ON_EXEC;
    if (engine->pins && !machine_fits_twice(&engine->machine, &engine->plan))
        flags |= PERF_SOFTWARE_ONLY;
    family->counter = perf_engine.attach(&family->engine, command, flags);
    return family;
}

void family_free(struct family *family)
{
    if (family && family->counter)
        perf_engine.detach(&family->engine, family->counter);
    free(family);
}

void family_read(struct family *family)
{
    struct count slots[SLOTS_MAX];
    if (!family->counter)
        return;
    perf_engine.read(&family->engine, family->counter, slots);
    plan_fold(&family->engine.plan, slots, family->latest);
}

void family_mark_gap(struct family *family)
{
    family->gap = true;
}

/* Without a counter: each living member's own usage, and that of the children it has waited for. */
static struct count usage_since_launch(const struct family *family, const struct list *processes,
                                       enum usage_field field)
{
    struct count sum = {.value = family->reaped.values[field]};
    for (size_t i = 0; i < processes->length; i++) {
        const struct process *process = processes->items[i];
        bool with_parent = process->vanished || (process->exited && process->stat.ppid != getpid());
        if (!process->descendant || with_parent)
            continue;
        if (!usage_has(&process->stat.children, field))
            return (struct count){.quality = QUALITY_NOT_ATTACHED};
        sum.value += process->now.values[field] + process->stat.children.values[field];
        if (process->stat.ignores_children)
            sum.quality = QUALITY_PARTIAL;
    }
    return sum;
}

/* Updates `counted`, and returns the quality of that. */
static unsigned measure(const struct ledger *ledger, struct family *family,
                        const struct list *processes, size_t event)
{
    struct count sum = usage_since_launch(family, processes, ledger->events->events[event].usage);
    uint64_t *counted = &family->counted[event];
    if (!family->counter) {
        *counted = sum.value;
        return sum.quality;
    }
    *counted += family->latest[event].value;
    /* /proc has the exit's own work too; but far more than that, and the counter was stopped. */
    if (event == EVENT_TASK_CLOCK && sum.value > *counted + *counted / 2 + 30 * MILLISECOND)
        family->gap = true;
    if (family->gap)
        *counted = MAX(*counted, sum.value);
    return family->latest[event].quality | (family->gap ? QUALITY_PARTIAL : 0);
}

void family_complete(const struct ledger *ledger, struct family *family,
                     const struct list *processes, struct sample *sample)
{
    bool rows_missed = sample->lost.tasks > 0;
    for (size_t i = 0; i < sample->events; i++) {
        struct count *total = &sample->total[i];
        unsigned quality = measure(ledger, family, processes, i);
        if (ledger->run->events[i].quality)
            continue;
        if (!quality_known(quality)) {
            if (rows_missed)
                *total = count_partial(*total);
            continue;
        }
        uint64_t due = family->counted[i] - MIN(family->counted[i], family->reported[i]);
        /* The clock is the first event, so this is settled before any other asks. */
        rows_missed |= i == EVENT_TASK_CLOCK && due > total->value + MILLISECOND;
        *total =
            (struct count){MAX(total->value, due), quality | (total->quality & QUALITY_SCALED)};
        family->reported[i] += total->value;
    }
}

static bool is_stranger(const struct list *processes, pid_t pid)
{
    for (size_t i = processes->length; i > 0; i--) {
        const struct process *process = processes->items[i - 1];
        if (process->pid == pid)
            return !process->descendant;
    }
    return false;
}

struct reaping {
    struct procfs *proc;
    struct family *family;
    const struct list *processes;
};

static void add_orphan(pid_t pid, void *context)
{
    const struct reaping *reaping = context;
    struct procfs_stat stat;
    if (is_stranger(reaping->processes, pid) || !procfs_read_stat(reaping->proc, pid, 0, &stat))
        return;
    for (int field = 0; field < USAGE_FIELDS; field++)
        reaping->family->reaped.values[field] +=
            stat.usage.values[field] + stat.children.values[field];
}

void family_reap(const struct ledger *ledger, struct family *family, const struct list *processes)
{
    orphans_reap(family->command, add_orphan, &(struct reaping){ledger->proc, family, processes});
}

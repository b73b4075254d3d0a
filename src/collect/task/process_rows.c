#include "collect/task/process_rows.h"

#include <string.h>

static const struct count not_attached = {.quality = QUALITY_NOT_ATTACHED};

/* What the threads tell of how far their counts can be trusted. */
struct summary {
    bool missed; /* a thread ran that is not in the list */
    bool mixed;  /* an inherited counter holds more than its own thread's work */
    bool churn;  /* a thread was missed, or ended before its last usage could be read */
};

/* What /proc has of the whole process, less what earlier intervals have reported of that. */
static struct count unreported(const struct process *process, enum usage_field field)
{
    struct count whole = usage_between(&process->then, &process->now, field);
    if (quality_known(whole.quality))
        whole.value = (uint64_t)MAX((int64_t)whole.value - process->ahead[field], 0);
    return process->vanished ? count_partial(whole) : whole;
}

/* A counter that saw under half of a long run has been stopped, whatever netlink said. */
static bool fell_short(struct count counted, struct count cpu_time)
{
    return counted.quality == 0 && cpu_time.value > 50 * MILLISECOND &&
           counted.value < cpu_time.value / 2;
}

/*
 * The counter of a thread that seems idle can wait. Not so in a command's family: its total already
 * has the work of a thread that has just woken, and would have it again with the next row.
 */
static void read_counters(const struct task_context *ledger, struct process *process)
{
    bool each = process->inherited || process->descendant;
    struct count all = {0};
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        if (!thread->metered || (!each && thread_activity(thread) == ACTIVITY_IDLE))
            continue;
        thread_read(ledger, thread);
        if (thread_follow_counter(ledger, thread))
            process_measure_lead(ledger, process);
        count_add(&all, thread->counted[EVENT_TASK_CLOCK]);
        process->stopped |= !process->inherited &&
                            fell_short(thread->counted[EVENT_TASK_CLOCK],
                                       usage_between(&thread->then, &thread->now, USAGE_CPU_TIME));
    }
    process->ran |= all.value > 0;
    if (process->inherited)
        process->stopped |= fell_short(all, unreported(process, USAGE_CPU_TIME));
    for (size_t i = 0; process->stopped && i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        for (size_t event = 0; event < ledger->events->length; event++)
            count_add(&thread->counted[event], not_attached);
    }
}

static uint64_t usage_of_threads(const struct process *process, enum usage_field field)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        sum += usage_between(&thread->then, &thread->now, field).value;
    }
    return sum;
}

/*
 * The clock of the process tells whether its threads add up. Where one of the readings is gone,
 * only netlink can vouch that no thread was born unseen.
 */
static struct summary summary_threads(const struct task_context *ledger,
                                      const struct process *process)
{
    bool vanished = process->vanished;
    bool unmetered = false;
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        vanished |= thread->vanished && !thread->reported;
        unmetered |= !thread->metered && thread_activity(thread) != ACTIVITY_IDLE;
    }
    uint64_t seen = usage_of_threads(process, USAGE_CPU_TIME) + (uint64_t)process->lead_then;
    bool missed = ledger->exact_times && !vanished
                      ? seen < usage_between(&process->then, &process->now, USAGE_CPU_TIME).value
                      : process->unfollowed || ledger->blind;
    missed |= process->scrambled || process->listed_late || process->threads.length == 0;
    missed |= process->unfollowed && !process->inherited;
    return (struct summary){.missed = missed,
                            .mixed = process->inherited && (missed || unmetered),
                            .churn = process->listed && (missed || vanished)};
}

/* Replaces "no counter" by the reason, where there is one. */
static void explain(const struct task_context *ledger, const struct process *process,
                    struct count *counts)
{
    for (size_t i = 0; i < ledger->events->length; i++) {
        unsigned always = ledger->run->events[i].quality;
        if (always)
            counts[i] = (struct count){.quality = always};
        else if (process->late ||
                 (process->starved && ledger->events->events[i].usage == USAGE_WAIT_TIME))
            counts[i] = count_partial(counts[i]);
        if (counts[i].quality == QUALITY_NOT_ATTACHED && process->refusal &&
            ledger->events->events[i].usage == USAGE_NONE)
            counts[i].quality = process->refusal;
    }
}

static struct entity *thread_task(const struct task_context *ledger, const struct process *process,
                                  struct thread *thread)
{
    return entity_update_thread(&thread->task, process->task, thread->id, thread->tid,
                                ledger->identifier.boot_time + thread->start,
                                thread->tid == process->pid ? process->task->name : thread->name);
}

/* Adds a row that is like `pattern`. With no `counts`, it is an idle task's. */
static void add_row(struct task_context *ledger, const struct process *process, struct rows *rows,
                    const struct row *pattern, const struct count *counts)
{
    struct row *row = pattern->entity ? rows_add(rows, pattern->entity) : NULL;
    if (!row) {
        ledger->out_of_memory = true;
        return;
    }
    *row = *pattern;
    row->key = pattern->entity->id;
    if (counts) {
        memcpy(row->counts, counts, rows->events * sizeof *counts);
        return;
    }
    run_zero_counts(ledger->run, row->counts);
    explain(ledger, process, row->counts);
}

static bool shows_idle(const struct task_context *ledger, const struct process *process)
{
    return ledger->detail.idle || process->named;
}

static void add_idle_thread(struct task_context *ledger, const struct process *process,
                            struct thread *thread, const struct row *pattern,
                            struct snapshot *snapshot)
{
    if (!ledger->detail.threads || !shows_idle(ledger, process) || thread->exited)
        return;
    struct row row = *pattern;
    row.entity = thread_task(ledger, process, thread);
    add_row(ledger, process, &snapshot->idle->threads, &row, NULL);
}

/* Adds a row for each thread if the process is split, and sums the threads in `sums`. */
static void settle_threads(struct task_context *ledger, const struct process *process,
                           struct row *pattern, bool use_counters, struct snapshot *snapshot,
                           struct count *sums)
{
    struct cpu_mask cpus = {0};
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        enum activity activity = thread_activity(thread);
        if (activity == ACTIVITY_IDLE) {
            if (pattern->split)
                add_idle_thread(ledger, process, thread, pattern, snapshot);
            continue;
        }
        struct count counts[EVENTS_MAX];
        thread_counts(ledger, thread, use_counters, counts);
        counts_add(sums, counts, ledger->events->length);
        thread_add_load(ledger, thread, counts[EVENT_TASK_CLOCK].value);
        if (activity == ACTIVITY_RAN)
            cpu_mask_set(&cpus, thread->cpu);
        if (!pattern->split || activity == ACTIVITY_UNKNOWN)
            continue;
        struct row row = *pattern;
        cpu_mask_set(&row.cpus, thread->cpu);
        row.entity = thread_task(ledger, process, thread);
        row.exited = thread->exited && !(process->scrambled && thread->tid == process->pid);
        row.exited |= process->exited;
        explain(ledger, process, counts);
        add_row(ledger, process, &snapshot->threads, &row, counts);
    }
    pattern->cpus = cpus;
}

static struct count inherited_sum(const struct process *process, size_t event)
{
    struct count sum = {.quality =
                            process->predated || process->listed_late ? QUALITY_NOT_ATTACHED : 0};
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        if (thread->metered)
            count_add(&sum, thread->counted[event]);
    }
    return sum;
}

/*
 * Threads are read after their process, and so can be ahead of it; or behind, if one only seemed
 * idle. Counters have their own clock and faults, so what they differ by must not add up.
 */
static void note_lead(const struct task_context *ledger, struct process *process,
                      const struct count *counts)
{
    int64_t ahead[USAGE_FIELDS] = {0};
    bool metered = process->listed && !process->churns && process_has_counters(process);
    for (size_t i = 0; i < ledger->events->length; i++) {
        enum usage_field field = ledger->events->events[i].usage;
        struct count whole = usage_between(&process->then, &process->now, field);
        if (!quality_known(whole.quality))
            continue;
        uint64_t reported =
            metered && !process->inherited ? usage_of_threads(process, field) : counts[i].value;
        int64_t gained = (int64_t)reported - (int64_t)whole.value;
        ahead[field] = process->inherited ? MAX(gained, 0) : process->ahead[field] + gained;
    }
    memcpy(process->ahead, ahead, sizeof ahead);
}

/*
 * A process's count is the best of three: its inherited counters, its threads, and /proc. Those are
 * read one after another, so each change of source loses or repeats the work in between. That is
 * why a process stays with /proc once its threads begin to come and go.
 */
static void settle_busy(struct task_context *ledger, struct process *process, struct row *pattern,
                        struct snapshot *snapshot)
{
    struct summary summary = summary_threads(ledger, process);
    struct count counts[EVENTS_MAX] = {0};
    pattern->split |= summary.missed && (process->unfollowed || !process->vanished);
    pattern->split |= process->churns;
    settle_threads(ledger, process, pattern, !summary.mixed, snapshot, counts);
    process->churns = !process->inherited && (process->churns || summary.churn);

    for (size_t i = 0; i < ledger->events->length; i++) {
        if (summary.missed)
            count_add(&counts[i], not_attached);
        struct count whole = unreported(process, ledger->events->events[i].usage);
        counts[i] = process->churns ? count_best(whole, counts[i]) : count_best(counts[i], whole);
        if (process->inherited)
            counts[i] = count_best(inherited_sum(process, i), counts[i]);
    }
    note_lead(ledger, process, counts);
    explain(ledger, process, counts);
    add_row(ledger, process, &snapshot->processes, pattern, counts);
    counts_add(snapshot->total, counts, ledger->events->length);
}

static void settle_idle(struct task_context *ledger, struct process *process,
                        const struct row *pattern, struct snapshot *snapshot)
{
    add_row(ledger, process, &snapshot->idle->processes, pattern, NULL);
    for (size_t i = 0; pattern->split && i < process->threads.length; i++)
        add_idle_thread(ledger, process, process->threads.items[i], pattern, snapshot);
}

/* An exited thread stays while its counter counts its heirs; the main one while it is listed. */
static void restart_threads(struct task_context *ledger, struct process *process)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        if (thread->exited && !process->inherited)
            thread_detach(ledger, thread);
        thread_restart(ledger, thread);
        if (!thread->exited || thread->counter || thread->tid == process->pid) {
            process->threads.items[kept++] = thread;
            continue;
        }
        if (map_get(&process->threads_by_tid, (uint64_t)thread->tid) == thread)
            map_remove(&process->threads_by_tid, (uint64_t)thread->tid);
        thread_free(ledger, thread);
    }
    process->threads.length = kept;
}

void settle_process(struct task_context *ledger, struct process *process, struct snapshot *snapshot)
{
    if (process->ran || process->descendant)
        read_counters(ledger, process);
    if (!process->ran && !shows_idle(ledger, process))
        return;
    struct row pattern = {
        .entity = process_task(ledger, process),
        .memory = process->exited ? MEMORY_ALL_UNKNOWN
                                  : procfs_memory(ledger->proc, process->pid, &process->stat,
                                                  ledger->detail.swap),
        .processes = 1,
        .exited = process->exited,
        .named = process->named,
        .split = process->threads.length > 1 || process->stat.threads > 1,
    };
    if (!pattern.entity)
        return;
    if (!process->ran) {
        settle_idle(ledger, process, &pattern, snapshot);
        return;
    }
    settle_busy(ledger, process, &pattern, snapshot);
    restart_threads(ledger, process);
    process->then = process->now;
    process->lead_then = process->lead_now;
    process->listed = true;
    process->listed_late = false;
    process->late = process->starved = process->unfollowed = process->predated = false;
}

#include "collect/task/command_total.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/task/perf_engine.h"
#include "collect/task/time_split.h"
#include "util/alloc.h"

struct command_total {
    struct orphans *orphans;
    struct engine engine;    /* a copy from the launch, since the plan can change later */
    struct counter *counter; /* inherited by every descendant; NULL where refused */

    /* These are all since the launch. */
    uint64_t counted[EVENTS_MAX];  /* by the counter */
    uint64_t missed[EVENTS_MAX];   /* what /proc shows that the counter lacks */
    uint64_t reported[EVENTS_MAX]; /* in snapshots */
    uint64_t reported_user;        /* the user time in `reported` CPU time */
    bool gap;                      /* the kernel has stopped counting a descendant */

    uint64_t children_faults;        /* as in struct proc_total, at the previous tick */
    bool was_inexact[EVENTS_MAX];    /* the counter's count of the previous interval */
    struct count latest[EVENTS_MAX]; /* what the counter has given that is not yet in `counted` */
};

/*
 * The total and the rows need a counter each for every event. If only one set fits the PMU, the two
 * would take turns and neither would be exact. So the total is pinned, and the rows take turns on
 * the counters that remain. If none remains, or the rows' are pinned, the rows get them all.
 */
static unsigned share_pmu(const struct engine *engine)
{
    const struct pmu_support *machine = &engine->machine;
    if (engine->plan.hardware_groups != 1 || pmu_support_fits_twice(machine, &engine->plan))
        return 0;
    return engine->pins || machine->busy || !pmu_support_has_spare(machine, &engine->plan)
               ? PERF_SOFTWARE_ONLY
               : PERF_PINNED;
}

struct command_total *command_total_new(struct task_context *context)
{
    const struct scope *scope = context->scope;
    struct engine *engine = context->engine;
    struct command_total *self = xcalloc(1, sizeof *self);
    self->orphans = scope->orphans;
    self->engine = *engine;
    if (engine->capacity == 0)
        return self;
    unsigned share = share_pmu(engine);
    self->counter =
        perf_engine.attach(&self->engine, scope->command, PERF_DESCENDANTS | PERF_ON_EXEC | share);
    /* Of two sets that do not fit together, a pinned one would keep the other off the PMU. */
    if (self->counter && (share == PERF_PINNED || (engine->pins && !share))) {
        engine->machine.beside = &self->engine.plan;
        engine->plan_is_stale = share == PERF_PINNED;
    }
    return self;
}

void command_total_free(struct command_total *self)
{
    if (self && self->counter)
        perf_engine.detach(&self->engine, self->counter);
    free(self);
}

void command_total_exclude_others(struct command_total *self, const struct list *processes)
{
    for (size_t i = 0; i < processes->length; i++) {
        const struct process *process = processes->items[i];
        if (!process->descendant && process->stat.ppid == getpid())
            orphans_exclude(self->orphans, process->pid);
    }
    pthread_mutex_lock(&self->orphans->lock);
    self->orphans->reaped = (struct usage){0};
    pthread_mutex_unlock(&self->orphans->lock);
}

void command_total_read(struct command_total *self)
{
    struct count slots[SLOTS_MAX];
    struct count events[EVENTS_MAX];
    if (!self->counter)
        return;
    perf_engine.read(&self->engine, self->counter, slots);
    plan_fold(&self->engine.plan, slots, events);
    counts_add(self->latest, events, self->engine.plan.event_count);
}

void command_total_mark_gap(struct command_total *self)
{
    self->gap = true;
}

struct proc_total {
    struct usage usage;
    uint64_t children_faults; /* of the waited-for processes only; every process has some */
    bool lacks_children;      /* a process lets the kernel reap its children, whose usage is lost */
};

/*
 * Sums the usage of the descendants and of the children that they have waited for. A process that
 * still exists now is in no earlier reading of its parent, so none is added twice.
 */
static struct proc_total total_in_proc(const struct task_context *context,
                                       const struct command_total *self,
                                       const struct list *processes)
{
    pthread_mutex_lock(&self->orphans->lock);
    struct proc_total total = {self->orphans->reaped, self->orphans->reaped.values[USAGE_FAULTS],
                               false};
    for (size_t i = 0; i < processes->length; i++) {
        const struct process *process = processes->items[i];
        if (!process->descendant || process->life == LIFE_VANISHED ||
            map_get(&context->processes, (uint64_t)process->pid) != process ||
            procfs_cpu_time(context->proc, process->pid) < 0)
            continue;
        /* /proc rounds the CPU time of a process's children down to clock ticks. */
        bool added = process_has_exited(process) && orphans_add_zombie(&total.usage, process->pid);
        for (int field = 0; !added && field < USAGE_FIELDS; field++)
            total.usage.values[field] +=
                process->now.values[field] + process->stat.children.values[field];
        total.children_faults += process->stat.children.values[USAGE_FAULTS];
        total.usage.known |= process->stat.children.known;
        total.lacks_children |= process->stat.ignores_children;
    }
    pthread_mutex_unlock(&self->orphans->lock);
    return total;
}

static bool counter_falls_short(const struct command_total *self, const struct usage *usage)
{
    uint64_t counted = self->counted[EVENT_TASK_CLOCK] + self->latest[EVENT_TASK_CLOCK].value;
    return counted_time_falls_short(counted, usage->values[USAGE_CPU_TIME]);
}

/* /proc was read after the counter, so it shows a gap only if it leads a later reading too. */
static void measure_gap(const struct task_context *context, struct command_total *self,
                        const struct usage *usage)
{
    if (!self->gap && !counter_falls_short(self, usage))
        return;
    command_total_read(self);
    self->gap |= counter_falls_short(self, usage);
    for (size_t i = 0; self->gap && i < context->events->length; i++) {
        uint64_t in_proc = usage->values[context->events->events[i].usage];
        uint64_t counted = self->counted[i] + self->latest[i].value;
        self->missed[i] = MAX(self->missed[i], in_proc - MIN(in_proc, counted));
    }
}

/* Gives each event's count since the launch, with the quality that it has in this interval. */
static void measure(const struct task_context *context, struct command_total *self,
                    struct proc_total in_proc, struct count *since_launch)
{
    for (size_t i = 0; i < context->events->length; i++) {
        enum usage_field field = context->events->events[i].usage;
        /* What the rows added to an inexact count must not be taken from an exact one. */
        if (field == USAGE_NONE && self->was_inexact[i] && !self->latest[i].quality)
            self->reported[i] = self->counted[i];
        self->was_inexact[i] = self->latest[i].quality != 0;
        self->counted[i] += self->latest[i].value;
        if (self->counter)
            since_launch[i] = (struct count){self->counted[i], self->latest[i].quality};
        else if (usage_has(&in_proc.usage, field))
            since_launch[i] = (struct count){in_proc.usage.values[field],
                                             in_proc.lacks_children ? QUALITY_PARTIAL : 0};
        else
            since_launch[i] = (struct count){.quality = QUALITY_NOT_ATTACHED};
    }
    if (!self->counter)
        return;
    memset(self->latest, 0, sizeof self->latest);
    measure_gap(context, self, &in_proc.usage);
    for (size_t i = 0; self->gap && i < context->events->length; i++) {
        since_launch[i].value += self->missed[i];
        since_launch[i] = count_partial(since_launch[i]);
    }
}

/*
 * The row of the only process that ran in this interval, or NULL. A process that was too short for
 * a row still shows in the faults of its parent's children.
 */
static struct row *find_sole_row(struct command_total *self, struct proc_total in_proc,
                                 const struct snapshot *snapshot)
{
    bool reaped = in_proc.lacks_children || in_proc.children_faults != self->children_faults;
    self->children_faults = in_proc.children_faults;
    return snapshot->processes.length == 1 && !reaped && !snapshot->lost.tasks && !self->gap
               ? rows_at(&snapshot->processes, 0)
               : NULL;
}

/* Returns by how much the rows fell. */
static uint64_t lower_estimates(const struct rows *rows, size_t event, double factor)
{
    uint64_t fall = 0;
    for (size_t i = 0; i < rows->length; i++) {
        struct count *count = &rows_at(rows, i)->counts[event];
        uint64_t lower = (uint64_t)((double)count->value * factor);
        if (count->quality & QUALITY_SCALED && lower < count->value) {
            fall += count->value - lower;
            count->value = lower;
        }
    }
    return fall;
}

/* The rows cannot exceed an exact total, so any excess is an error of their estimates. */
static void fit_rows(struct snapshot *snapshot, size_t event, uint64_t exact)
{
    struct count *total = &snapshot->total[event];
    uint64_t estimated = 0;
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        struct count count = rows_at(&snapshot->processes, i)->counts[event];
        estimated += count.quality & QUALITY_SCALED ? count.value : 0;
    }
    if (total->value > exact && estimated > 0) {
        double factor = 1 - (double)MIN(total->value - exact, estimated) / (double)estimated;
        total->value -= lower_estimates(&snapshot->processes, event, factor);
        lower_estimates(&snapshot->threads, event, factor);
    }
    if (total->value <= exact)
        total->quality = 0;
}

static bool is_split_by_proc(struct count user)
{
    return quality_known(user.quality) && !(user.quality & QUALITY_SCALED);
}

/*
 * The parents in /proc have the times of the processes that were too short to be read. So the CPU
 * time since the launch is split as /proc has it, as far as the rows that /proc has split allow.
 * The other rows are then estimated from the rest of the total.
 */
static void split_total(const struct task_context *context, struct command_total *self,
                        struct proc_total in_proc, struct snapshot *snapshot)
{
    const struct rows *rows = &snapshot->processes;
    uint64_t rest = snapshot->total[EVENT_TASK_CLOCK].value;
    uint64_t user = 0;
    for (size_t i = 0; i < rows->length; i++) {
        const struct count *counts = rows_at(rows, i)->counts;
        struct count of_row = time_split_user(context, counts);
        if (is_split_by_proc(of_row)) {
            user += of_row.value;
            rest -= MIN(rest, counts[EVENT_TASK_CLOCK].value);
        }
    }
    double share = time_split_user_share(&in_proc.usage, 0.5);
    uint64_t wanted = (uint64_t)(share * (double)self->reported[EVENT_TASK_CLOCK]);
    uint64_t more = MIN(wanted - MIN(wanted, self->reported_user + user), rest);
    self->reported_user += user + more;
    time_split_set(context, user + more, in_proc.lacks_children ? QUALITY_SCALED : 0,
                   snapshot->total);
    for (size_t i = 0; rest > 0 && i < rows->length; i++) {
        struct count *counts = rows_at(rows, i)->counts;
        double cpu = (double)counts[EVENT_TASK_CLOCK].value;
        if (!is_split_by_proc(time_split_user(context, counts)))
            time_split_set(context, (uint64_t)(cpu * (double)more / (double)rest), QUALITY_SCALED,
                           counts);
    }
}

void command_total_apply(const struct task_context *context, struct command_total *self,
                         const struct list *processes, struct snapshot *snapshot)
{
    struct count since_launch[EVENTS_MAX];
    struct proc_total in_proc = total_in_proc(context, self, processes);
    measure(context, self, in_proc, since_launch);
    struct row *sole = find_sole_row(self, in_proc, snapshot);
    bool rows_missed = snapshot->lost.tasks > 0;
    for (size_t i = 0; i < context->events->length; i++) {
        struct count *total = &snapshot->total[i];
        struct count whole = since_launch[i];
        bool counter_only = context->events->events[i].usage == USAGE_NONE;
        if (context->run->events[i].quality)
            continue;
        if (!quality_known(whole.quality)) {
            if (sole && counter_only)
                *total = sole->counts[i];
            else if (rows_missed)
                *total = count_partial(*total);
            continue;
        }
        uint64_t unreported = whole.value - MIN(whole.value, self->reported[i]);
        /* The clock is the first event, so the other events already see this result. */
        rows_missed |= i == EVENT_TASK_CLOCK && unreported > total->value + MILLISECOND;
        if (counter_only && whole.quality == 0) {
            fit_rows(snapshot, i, unreported);
            if (sole && sole->counts[i].quality)
                sole->counts[i] = (struct count){.value = unreported};
        }
        *total = (struct count){MAX(total->value, unreported),
                                whole.quality | (total->quality & QUALITY_SCALED)};
        self->reported[i] += total->value;
    }
    split_total(context, self, in_proc, snapshot);
}

/*
 * The collector for the engines that put counters on threads, and for the proc engine, which has
 * none. At each tick it updates the process table, turns the processes into rows, and then
 * reallocates the counters.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "collect/collector.h"
#include "collect/task/command_total.h"
#include "collect/task/counter_allocator.h"
#include "collect/task/process_counters.h"
#include "collect/task/process_rows.h"
#include "collect/task/process_table.h"
#include "collect/task/stuck_search.h"
#include "util/alloc.h"
#include "util/debug_log.h"
#include "util/text.h"

/* /proc is scanned this often anyway, in case netlink falls silent without an error. */
#define SCAN_PERIOD (10 * SECOND)

/* The longest that netlink's messages are worked on at a time. */
#define RECEIVE_TIME_AT_TICK (50 * MILLISECOND)
#define RECEIVE_TIME_BETWEEN_TICKS (5 * MILLISECOND)

struct task_collector {
    struct collector base;
    struct task_context context;
    struct process_table table;
    struct proc_connector *connector;    /* NULL if netlink is refused or silent */
    struct command_total *command_total; /* NULL without a launched command */
    struct stuck_search stuck_search;
    int64_t scanned_at;
};

/* -u does not make a scope narrow: one user can have as many processes as the whole machine. */
static bool is_narrow(const struct scope *scope)
{
    return scope->pid_count > 0 || scope->command || scope->name_count > 0 ||
           scope->cgroup_count > 0;
}

static void init_context(struct task_context *context, const struct collector_setup *setup,
                         const struct run *run)
{
    const struct pmu_support *machine = &setup->engine->machine;
    *context = (struct task_context){
        .proc = setup->proc,
        .engine = setup->engine,
        .events = setup->events,
        .scope = setup->scope,
        .run = run,
        .detail = setup->detail,
        .exact_times = pmu_support_has_usage(machine, USAGE_WAIT_TIME),
        .tick = 1,
        .interval_start = setup->proc->clock(CLOCK_BOOTTIME),
    };
    for (size_t i = 0; i < setup->events->length; i++) {
        enum usage_field field = setup->events->events[i].usage;
        if (field == USAGE_SWITCHES || field == USAGE_MIGRATIONS)
            context->need_switches = pmu_support_has_usage(machine, USAGE_SWITCHES);
    }
    identity_init(&context->identity, setup->proc, setup->scope, setup->names);
}

/* The command waits before its exec, and so is counted from its first instruction. */
static bool adopt_command(struct task_collector *self, struct error *error)
{
    struct task_context *context = &self->context;
    const struct scope *scope = self->context.scope;
    struct process *process =
        process_table_refresh(&self->table, scope->command, READ_AFTER_CHANGE);
    if (!process)
        return error_fail(error, "the command's process is not in /proc");
    /* A total of all descendants would be wrong for a run that selects among them. */
    if (!scope_is_selective(scope))
        self->command_total = command_total_new(context);
    if (context->engine->plan_is_stale &&
        !engine_restart(context->engine, context->proc, context->engine->wanted, error))
        return false;
    if (process_is_counted(process)) {
        /* Identify the command now, since it may end before its cgroup can be read again. */
        process_entity(context, process);
        process_baseline(context, process);
        process_attach(context, process, PERF_ON_EXEC);
    }
    return true;
}

/* Acts on netlink's messages. Returns whether /proc must be scanned, because some were missed. */
static bool receive_changes(struct task_collector *self, struct losses *lost)
{
    struct process_table *table = &self->table;
    bool drained = proc_connector_receive(self->connector, RECEIVE_TIME_AT_TICK);
    uint64_t dropped = proc_connector_take_losses(self->connector);
    if (dropped > 0 || !drained)
        debug_log("netlink: %" PRIu64 " messages dropped; the queue is %s", dropped,
                  drained ? "empty" : "not yet empty");
    lost->process_events += dropped;
    bool missed_renames =
        proc_connector_take_muted(self->connector) && self->context.scope->name_count > 0;
    table->may_have_missed |= (!drained || missed_renames) && self->context.scope->pid_count == 0;
    self->context.may_miss_threads |= !drained || lost->process_events > 0;
    return self->context.may_miss_threads || missed_renames;
}

/* Brings the table up to date, and counts what it missed. */
static void update_table(struct task_collector *self, int64_t now, struct losses *lost)
{
    struct process_table *table = &self->table;
    self->context.may_miss_threads = !self->connector;
    bool scan = !self->connector || receive_changes(self, lost) || table->exits >= EXITS_MAX ||
                now - self->scanned_at > SCAN_PERIOD;
    /* Netlink does not tell of a new title, which can bring any process into scope. */
    scan |= self->context.scope->name_count > 0;

    /* The counts are read from here on, so this is where the interval ends. */
    int64_t end = self->context.proc->clock(CLOCK_MONOTONIC);
    self->context.duration = end - self->base.interval_start;
    self->base.interval_start = end;
    process_table_observe(table, scan || self->context.scope->cgroup_count > 0);
    /* What was just read can have the work of threads that came and went in the meantime. */
    scan |= self->connector && receive_changes(self, lost);
    if (scan && self->context.scope->pid_count == 0) {
        process_table_scan(table);
        self->scanned_at = now;
    }
    long previous_pid = self->context.load.newest_pid;
    self->context.load = procfs_read_load(self->context.proc);
    /* Without netlink, the newest PID tells whether tasks were born that the scan did not find. */
    if (!self->connector && self->context.scope->pid_count == 0)
        table->may_have_missed |=
            self->context.load.newest_pid - previous_pid != (long)table->found;
    table->found = 0;
    lost->tasks = table->missed;
    table->missed = 0;
}

static void fill_snapshot(struct task_collector *self, struct snapshot *snapshot)
{
    struct task_context *context = &self->context;
    const struct list *processes = &self->table.processes;
    const struct scope *scope = self->context.scope;
    run_zero_counts(context->run, snapshot->total);
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        if (!process_is_counted(process) && process_has_exited(process) && process->had_row)
            rows_add(&snapshot->departed, process->entity);
        process->had_row = !process_has_exited(process) &&
                           (process->had_row || (process_is_counted(process) && process->entity));
        if (!process_is_counted(process))
            continue;
        process_rows_add(context, process, snapshot);
        snapshot->process_counts.processes += !process_has_exited(process);
        if (process->gaps & GAP_COUNTERS_STOPPED && self->command_total)
            command_total_mark_gap(self->command_total);
    }
    self->base.run_ended =
        (scope->command || scope->pid_count > 0) && !process_table_awaits_exit(&self->table);

    /* Processes that were never seen did work too. With -p, lost messages cannot hide a process. */
    bool unseen = snapshot->lost.tasks > 0 || self->table.may_have_missed ||
                  context->identity.in_doubt ||
                  (snapshot->lost.process_events > 0 && !scope->pid_count);
    if (unseen)
        counts_mark_partial(snapshot->total, snapshot->events);
    self->table.may_have_missed = context->identity.in_doubt = false;
    /* The command may have done much, and ended, since the counter was read. */
    if (self->command_total && self->base.run_ended)
        command_total_read(self->command_total);
    if (self->command_total)
        command_total_apply(context, self->command_total, processes, snapshot);
}

/* Replaces the counters that are broken, or that do not fit the detail now asked for. */
static bool renew_counters(struct task_collector *self, const struct sampling_detail *detail,
                           struct error *error)
{
    struct task_context *context = &self->context;
    const struct list *processes = &self->table.processes;
    bool regroup = detail->threads != context->detail.threads;
    bool renew =
        context->engine->needs_restart || engine_must_replan(context->engine, detail->events);
    bool all = renew || (regroup && context->engine->follows_threads);
    context->detail = *detail;

    struct list detached = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        bool broken = process->gaps & (GAP_THREADS_REPLACED | GAP_COUNTERS_STOPPED);
        if ((all || broken) && process_has_counters(process)) {
            list_add(&detached, process);
            process_detach(context, process);
        }
        if (broken)
            process_forget_threads(context, process);
        if (process_is_counted(process) && process->thread_list == THREADS_UNLISTED &&
            (broken || detail->threads))
            process_baseline(context, process);
    }
    bool working = !renew || engine_restart(context->engine, context->proc, detail->events, error);
    for (size_t i = 0; working && i < detached.length; i++)
        if (counter_allocator_can_cover(context, detached.items[i]))
            process_attach(context, detached.items[i], 0);
    list_free(&detached);
    return working;
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    struct task_collector *self = (struct task_collector *)collector;
    struct task_context *context = &self->context;
    const struct list *processes = &self->table.processes;
    int64_t now = self->context.proc->clock(CLOCK_BOOTTIME);
    context->detail.idle = detail->idle;

    if (self->command_total)
        command_total_read(self->command_total);
    update_table(self, now, &snapshot->lost);
    fill_snapshot(self, snapshot);

    context->interval_start = now;
    context->attach_grace = next_duration / 100;
    process_table_sweep(&self->table);
    engine_review_plan(context->engine, snapshot);
    if (!renew_counters(self, detail, error))
        return false;
    snapshot->process_counts.without_counters = counter_allocator_rebalance(context, processes);
    snapshot->lost.tasks += snapshot->process_counts.without_counters;
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        if (process->gaps & GAP_LATE_START)
            process_mark_active(process);
        else
            process->activity = PROCESS_IDLE;
    }
    stuck_search_run(&self->stuck_search, context, processes);
    context->tick++;
    return true;
}

/* What the first counters counted while the rest were being attached belongs to no interval. */
static bool discard_first_counts(struct task_collector *self, int64_t interval, struct error *error)
{
    struct task_context *context = &self->context;
    struct snapshot *snapshot = snapshot_new_with_idle(context->events->length);
    struct sampling_detail detail = context->detail;
    bool done = collect(&self->base, &detail, interval, snapshot, error);
    snapshot_release(snapshot);
    return done;
}

static bool find_processes(struct task_collector *self, int64_t interval, struct error *error)
{
    const struct scope *scope = self->context.scope;
    if (scope->command && !adopt_command(self, error))
        return false;
    for (size_t i = 0; i < scope->pid_count; i++)
        process_table_refresh(&self->table, scope->pids[i], READ_AT_TICK);
    if (scope->pid_count == 0)
        process_table_scan(&self->table);
    self->table.started = true;
    self->table.found = 0;
    self->context.load = procfs_read_load(self->context.proc);
    self->scanned_at = self->context.interval_start;
    self->base.interval_start = self->context.proc->clock(CLOCK_MONOTONIC);
    if (self->command_total)
        command_total_exclude_others(self->command_total, &self->table.processes);
    if (scope->command)
        return true;
    counter_allocator_start(&self->context, &self->table.processes, is_narrow(scope));
    return discard_first_counts(self, interval, error);
}

static void close_collector(struct collector *collector)
{
    struct task_collector *self = (struct task_collector *)collector;
    proc_connector_close(self->connector);
    self->context.engine->machine.beside = NULL;
    command_total_free(self->command_total);
    stuck_search_free(&self->stuck_search);
    process_table_free(&self->table);
    free(self);
}

static struct collector *open_collector(const struct collector_setup *setup, struct run *run,
                                        struct error *error)
{
    struct task_collector *self = xcalloc(1, sizeof *self);
    init_context(&self->context, setup, run);
    self->table = (struct process_table){.context = &self->context,
                                         .hidepid = procfs_hides_processes(setup->proc)};
    /* Netlink is opened before the first scan, so that no process falls between the two. */
    struct error refusal;
    self->connector = proc_connector_open(process_table_on_change, &self->table, &refusal);
    run->discovery = self->connector ? DISCOVERY_NETLINK : DISCOVERY_SCAN;
    if (!self->connector) {
        debug_log("%s, so /proc is scanned at every tick", refusal.message);
        text_copy(run->polling, sizeof run->polling, refusal.message);
    }
    self->base.fd = self->connector ? proc_connector_fd(self->connector) : -1;
    if (find_processes(self, setup->interval, error))
        return &self->base;
    close_collector(&self->base);
    return NULL;
}

static bool handle_events(struct collector *collector, struct error *error)
{
    (void)error;
    struct task_collector *self = (struct task_collector *)collector;
    const struct process_table *table = &self->table;
    proc_connector_receive(self->connector, RECEIVE_TIME_BETWEEN_TICKS);
    collector->wants_tick =
        self->context.scope->pid_count > 0 && table->exits > 0 && !process_table_awaits_exit(table);
    return true;
}

const struct collector_ops task_collector = {
    .name = "task",
    .provides = PROVIDES_PROCESSES,
    .open = open_collector,
    .close = close_collector,
    .handle_events = handle_events,
    .collect = collect,
};

/* The collector of the engines that put counters on threads, and of the one that has none. */
#include <stdlib.h>

#include "collect/collector.h"
#include "collect/task/command_total.h"
#include "collect/task/counter_allocator.h"
#include "collect/task/process_rows.h"
#include "collect/task/process_table.h"
#include "util/alloc.h"
#include "util/text.h"

/* In case netlink falls silent without an error. */
#define SCAN_PERIOD (10 * SECOND)

/* The longest that netlink's messages are worked on at a time: at a tick, and between ticks. */
#define CATCH_UP_TIME (50 * MILLISECOND)
#define FOLLOW_TIME (5 * MILLISECOND)

struct tally {
    struct collector head;
    struct task_context ledger;
    struct table table;
    struct connector *connector; /* NULL where it is refused or silent */
    struct family *family;       /* with a launched command */
    int64_t scanned;
    long newest_pid;
};

/* One user can have as many processes as the whole machine. */
static bool is_narrow(const struct scope *scope)
{
    return scope->pid_count > 0 || scope->command || scope->name_count > 0 ||
           scope->cgroup_count > 0;
}

static void init_ledger(struct task_context *ledger, const struct collector_setup *setup,
                        const struct run *run)
{
    const struct pmu_support *machine = &setup->engine->machine;
    *ledger = (struct task_context){
        .proc = setup->proc,
        .engine = setup->engine,
        .events = setup->events,
        .run = run,
        .detail = setup->detail,
        .exact_times = pmu_support_has_usage(machine, USAGE_WAIT_TIME),
        .watches_cgroups = setup->scope->cgroup_count > 0,
        .tick = 1,
        .opened = setup->proc->clock(CLOCK_BOOTTIME),
    };
    for (size_t i = 0; i < setup->events->length; i++) {
        enum usage_field field = setup->events->events[i].usage;
        if (field == USAGE_SWITCHES || field == USAGE_MIGRATIONS)
            ledger->need_switches = pmu_support_has_usage(machine, USAGE_SWITCHES);
    }
    identifier_init(&ledger->identifier, setup->proc, setup->scope, setup->names);
}

/* The command waits before its exec, and so is counted from its first instruction. */
static bool adopt_command(struct tally *tally, struct error *error)
{
    struct task_context *ledger = &tally->ledger;
    const struct scope *scope = tally->table.scope;
    struct process *process = table_look(&tally->table, scope->command, CUE_CHANGE);
    if (!process)
        return ledger->out_of_memory ? error_no_memory(error)
                                     : error_fail(error, "the command's process is not in /proc");
    /* A total of all descendants would be wrong for a run that selects among them. */
    if (!scope_is_selective(scope)) {
        tally->family = family_new(ledger, scope);
        if (!tally->family)
            return error_no_memory(error);
    }
    if (process->counted) {
        /* Now, since it may end before its cgroup can be read again. */
        process_task(ledger, process);
        process_baseline(ledger, process);
        process_attach(ledger, process, PERF_ON_EXEC);
    }
    return true;
}

/* Without netlink, the newest PID tells whether tasks were born that the scan did not find. */
static bool pids_went_by(struct tally *tally)
{
    long before = tally->newest_pid;
    tally->newest_pid = procfs_newest_pid(tally->ledger.proc);
    return tally->newest_pid - before != (long)tally->table.found;
}

/* Acts on netlink's messages. Returns whether /proc must be scanned for what those left out. */
static bool receive_changes(struct tally *tally, struct losses *lost)
{
    struct table *table = &tally->table;
    bool drained = connector_receive(tally->connector, CATCH_UP_TIME);
    lost->process_events += connector_take_losses(tally->connector);
    bool missed_renames = connector_take_muted(tally->connector) && table->scope->name_count > 0;
    table->unsure |= (!drained || missed_renames) && table->scope->pid_count == 0;
    tally->ledger.blind |= !drained || lost->process_events > 0;
    return tally->ledger.blind || missed_renames;
}

/* Brings the table up to date, and counts what it missed. */
static void catch_up(struct tally *tally, int64_t now, struct losses *lost)
{
    struct table *table = &tally->table;
    tally->ledger.blind = !tally->connector;
    bool scan = !tally->connector || receive_changes(tally, lost) || table->exits >= EXITS_MAX ||
                now - tally->scanned > SCAN_PERIOD;

    /* The counts are read from here on, so this is where the interval ends. */
    tally->head.began = tally->ledger.proc->clock(CLOCK_MONOTONIC);
    table_observe(table, scan || table->scope->cgroup_count > 0);
    /* What was just read can have the work of threads that came and went in the meantime. */
    scan |= tally->connector && receive_changes(tally, lost);
    if (scan && table->scope->pid_count == 0) {
        table_scan(table);
        tally->scanned = now;
    }
    if (!tally->connector && table->scope->pid_count == 0)
        table->unsure |= pids_went_by(tally);
    table->found = 0;
    lost->tasks = table->missed;
    table->missed = 0;
}

static void settle_all(struct tally *tally, struct snapshot *snapshot)
{
    struct task_context *ledger = &tally->ledger;
    const struct list *processes = &tally->table.processes;
    const struct scope *scope = tally->table.scope;
    run_zero_counts(ledger->run, snapshot->total);
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        if (!process->counted && process->exited && process->had_row)
            ledger->out_of_memory |= !rows_add(&snapshot->departed, process->task);
        process->had_row =
            !process->exited && (process->had_row || (process->counted && process->task));
        if (!process->counted)
            continue;
        settle_process(ledger, process, snapshot);
        snapshot->census.processes += !process->exited;
        if (process->stopped && tally->family)
            family_mark_gap(tally->family);
    }
    tally->head.over =
        (scope->command || scope->pid_count > 0) && !table_awaits_exit(&tally->table);

    /* Processes that nobody saw did work too. -p names its own, so there netlink loses none. */
    bool unseen = snapshot->lost.tasks > 0 || tally->table.unsure ||
                  (snapshot->lost.process_events > 0 && !scope->pid_count);
    if (unseen)
        counts_mark_partial(snapshot->total, snapshot->events);
    tally->table.unsure = false;
    /* The command may have done much, and ended, since the counter was read. */
    if (tally->family && tally->head.over)
        family_read(tally->family);
    if (tally->family)
        family_complete(ledger, tally->family, processes, snapshot);
}

/* Gives new counters to the processes whose old ones no longer serve. */
static bool renew_counters(struct tally *tally, const struct sampling_detail *detail,
                           struct error *error)
{
    struct task_context *ledger = &tally->ledger;
    const struct list *processes = &tally->table.processes;
    bool regroup = detail->threads != ledger->detail.threads;
    bool renew =
        ledger->engine->needs_restart || engine_must_replan(ledger->engine, detail->events);
    bool all = renew || (regroup && ledger->engine->follows_threads);
    ledger->detail = *detail;

    struct list held = {0};
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        bool broken = process->scrambled || process->stopped;
        if ((all || broken) && process_has_counters(process)) {
            ledger->out_of_memory |= !list_add(&held, process);
            process_detach(ledger, process);
        }
        if (broken)
            process_forget_threads(ledger, process);
        if (process->counted && !process->listed && (broken || detail->threads))
            process_baseline(ledger, process);
    }
    bool working = !renew || engine_restart(ledger->engine, ledger->proc, detail->events, error);
    for (size_t i = 0; working && i < held.length; i++)
        if (budget_has_room(ledger, held.items[i]))
            process_attach(ledger, held.items[i], 0);
    list_free(&held);
    return working;
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    struct tally *tally = (struct tally *)collector;
    struct task_context *ledger = &tally->ledger;
    const struct list *processes = &tally->table.processes;
    int64_t now = tally->ledger.proc->clock(CLOCK_BOOTTIME);
    ledger->detail.idle = detail->idle;

    if (tally->family)
        family_read(tally->family);
    catch_up(tally, now, &snapshot->lost);
    settle_all(tally, snapshot);

    ledger->opened = now;
    ledger->grace = next_duration / 100;
    table_sweep(&tally->table);
    if (!renew_counters(tally, detail, error))
        return false;
    snapshot->census.without_counters = budget_rebalance(ledger, processes);
    snapshot->lost.tasks += snapshot->census.without_counters;
    for (size_t i = 0; i < processes->length; i++) {
        struct process *process = processes->items[i];
        process->ran = process->late;
    }
    ledger->tick++;
    return !ledger->out_of_memory || error_no_memory(error);
}

/* What was counted while the others were still being attached belongs to no interval. */
static bool discard_first_counts(struct tally *tally, int64_t interval, struct error *error)
{
    struct task_context *ledger = &tally->ledger;
    struct snapshot *snapshot = snapshot_new_with_idle(ledger->events->length);
    struct sampling_detail detail = ledger->detail;
    bool done = snapshot ? collect(&tally->head, &detail, interval, snapshot, error)
                         : error_no_memory(error);
    snapshot_release(snapshot);
    return done;
}

static bool find_processes(struct tally *tally, int64_t interval, struct error *error)
{
    const struct scope *scope = tally->table.scope;
    if (scope->command && !adopt_command(tally, error))
        return false;
    for (size_t i = 0; i < scope->pid_count; i++)
        table_look(&tally->table, scope->pids[i], CUE_TICK);
    if (scope->pid_count == 0)
        table_scan(&tally->table);
    tally->table.started = true;
    tally->table.found = 0;
    tally->newest_pid = procfs_newest_pid(tally->ledger.proc);
    tally->scanned = tally->ledger.opened;
    tally->head.began = tally->ledger.proc->clock(CLOCK_MONOTONIC);
    if (scope->command)
        return !tally->family || family_exclude_others(tally->family, &tally->table.processes) ||
               error_no_memory(error);
    budget_prime(&tally->ledger, &tally->table.processes, is_narrow(scope));
    return discard_first_counts(tally, interval, error);
}

static void close_tally(struct collector *collector)
{
    struct tally *tally = (struct tally *)collector;
    connector_close(tally->connector);
    family_free(tally->family);
    table_free(&tally->table);
    free(tally);
}

static struct collector *open_tally(const struct collector_setup *setup, struct run *run,
                                    struct error *error)
{
    struct tally *tally = xcalloc(1, sizeof *tally);
    if (!tally) {
        error_no_memory(error);
        return NULL;
    }
    init_ledger(&tally->ledger, setup, run);
    tally->table = (struct table){.ledger = &tally->ledger,
                                  .scope = setup->scope,
                                  .hidepid = procfs_hides_processes(setup->proc)};
    tally->ledger.processes = &tally->table.by_pid;
    /* Before the first scan, so that no process falls between the two. */
    struct error refusal;
    tally->connector = connector_open(table_on_change, &tally->table, &refusal);
    run->discovery = tally->connector ? DISCOVERY_NETLINK : DISCOVERY_SCAN;
    if (!tally->connector)
        text_copy(run->polling, sizeof run->polling, refusal.message);
    tally->head.fd = tally->connector ? connector_fd(tally->connector) : -1;
    if (find_processes(tally, setup->interval, error))
        return &tally->head;
    close_tally(&tally->head);
    return NULL;
}

static bool follow(struct collector *collector, struct error *error)
{
    struct tally *tally = (struct tally *)collector;
    const struct table *table = &tally->table;
    connector_receive(tally->connector, FOLLOW_TIME);
    collector->due = table->scope->pid_count > 0 && table->exits > 0 && !table_awaits_exit(table);
    return !tally->ledger.out_of_memory || error_no_memory(error);
}

const struct collector_ops task_collector = {open_tally, close_tally, follow, collect};

/* The bpf engine: takes the kernel's sums of slices, and credits those in scope to the roster. */
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "collect/bpf/process_rows.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

/* A longer interval is drained in steps, so that the maps keep room and names can still be read. */
#define DRAIN_PERIOD (1500 * MILLISECOND)

/* Exits are all in the slices. A scan only finds those that a full map lost. */
#define SCAN_PERIOD MINUTE

enum { ACTIVE_MAX = 100000 }; /* processes with a row in one interval */

struct gatherer {
    struct collector head; /* its descriptor is the timer for the steps */
    struct engine *engine;
    struct kernel *kernel; /* the engine's state */
    const struct event_set *events;
    struct roster roster;
    int64_t scanned;

    /* Of the interval under way. */
    int64_t opened; /* since boot */
    struct rows cpus;
    uint64_t lost;
    bool incomplete; /* work that may be in scope could not be told from the rest */
};

static bool start(struct engine *engine, struct procfs *proc, struct error *error)
{
    if (!engine->machine.kernel_level)
        return error_fail(error, "it needs root, or CAP_BPF and CAP_PERFMON");
    engine->state = kernel_open(engine, proc, error);
    return engine->state != NULL;
}

static void stop(struct engine *engine)
{
    kernel_close(engine->state);
}

/* A wait that ended in a move to another CPU is in the thread's total, and in none of its sums. */
static uint64_t wait_of(const struct roster *roster, struct strand *strand,
                        const struct drained *drained)
{
    const struct slice_sum *sum = drained->sum;
    if (!drained->newest)
        return sum->wait;
    uint64_t before = drained->wait_first;
    if (strand->knows_wait && strand->token == drained->key->token)
        before = strand->waited;
    else if (!strand->knows_wait && (int64_t)sum->thread_start > roster->opened)
        before = 0;
    strand->waited = sum->wait_total;
    strand->token = drained->key->token;
    strand->knows_wait = true;
    return sum->wait + sum->wait_total -
           MIN(before + drained->wait_seen, (uint64_t)sum->wait_total);
}

/* The scheduler's own account lags by a kernel tick, so less than that proves nothing. */
static void mark_if_mixed(const struct slice_sum *sum, struct count *counts, size_t events)
{
    bool mixed = sum->foreign > MAX(sum->time / 100, (uint64_t)(10 * MILLISECOND));
    for (size_t i = 0; mixed && i < events; i++)
        counts[i].quality = quality_combine(counts[i].quality, QUALITY_SCALED);
}

static void add_to_total(struct gatherer *gatherer, const struct drained *drained, uint64_t wait,
                         struct count *counts)
{
    const struct run *run = gatherer->roster.run;
    kernel_counts(gatherer->kernel, drained->sum, counts);
    for (size_t i = 0; i < run->event_count; i++) {
        if (run->events[i].quality)
            counts[i] = (struct count){.quality = run->events[i].quality};
        else if (gatherer->events->events[i].usage == USAGE_WAIT_TIME)
            counts[i] = count_of_wait(wait, gatherer->roster.now - gatherer->opened);
    }
    if (run->narrow)
        mark_if_mixed(drained->sum, counts, run->event_count);
    kernel_pool(gatherer->kernel, drained);
    counts_add(rows_at(&gatherer->cpus, drained->key->cpu)->counts, counts, run->event_count);
}

/* Slices that get no row. On a whole machine they are still in the total. */
static void add_unowned(struct gatherer *gatherer, const struct drained *drained)
{
    const struct scope *scope = gatherer->roster.scope;
    struct count counts[EVENTS_MAX];
    if (!scope_has_cpu(scope, drained->key->cpu))
        return;
    if (!scope_is_all_processes(scope))
        gatherer->incomplete = true;
    else
        add_to_total(gatherer, drained, drained->sum->wait, counts);
}

static struct row *part_of(struct member *member)
{
    uint64_t key = entity_part_key(member->task);
    for (size_t i = member->parts.length; i > 0; i--)
        if (rows_at(&member->parts, i - 1)->key == key)
            return rows_at(&member->parts, i - 1);
    struct row *part = rows_add(&member->parts, member->task);
    if (part)
        part->key = key;
    return part;
}

static bool is_in_scope(struct gatherer *gatherer, const struct member *member,
                        const struct drained *drained)
{
    const struct scope *scope = gatherer->roster.scope;
    const struct entity *task = member->task;
    gatherer->incomplete |= scope->cgroup_count > 0 && (!*task->cgroup || member->guessed);
    return scope_has_cpu(scope, drained->key->cpu) &&
           scope_admits(scope, task->name, task->uid, task->cgroup) &&
           !(member->pid == scope->command && strcmp(task->name, SCOPE_WAITING_NAME) == 0);
}

static void credit(struct gatherer *gatherer, struct member *member, const struct drained *drained)
{
    struct roster *roster = &gatherer->roster;
    const struct slice_sum *sum = drained->sum;
    struct strand *strand =
        roster_strand(roster, member, (pid_t)drained->key->tid, (int64_t)sum->thread_start);
    if (!strand || !roster_identify(roster, member, drained))
        return;
    uint64_t wait = wait_of(roster, strand, drained);
    strand->exited = sum->flags & SLICE_THREAD_EXITED;
    text_copy(strand->name, sizeof strand->name, sum->name);
    if (!is_in_scope(gatherer, member, drained)) {
        if (strand->exited && !strand->ran)
            roster_drop_strand(member, strand);
        return;
    }

    roster_activate(roster, member);
    struct row *part = member->active ? part_of(member) : NULL;
    if (!part || !(strand->ran || list_add(&member->ran, strand))) {
        roster->out_of_memory = true;
        return;
    }
    struct count counts[EVENTS_MAX];
    strand->ran = true;
    add_to_total(gatherer, drained, wait, counts);
    mark_if_mixed(sum, counts, roster->run->event_count);
    cpu_mask_set(&part->cpus, drained->key->cpu);
    cpu_mask_set(&strand->cpus, drained->key->cpu);
    counts_add(part->counts, counts, roster->run->event_count);
    counts_add(strand->counts, counts, roster->run->event_count);
}

static void take(struct gatherer *gatherer, const struct drained *drained)
{
    struct roster *roster = &gatherer->roster;
    const struct slice_sum *sum = drained->sum;
    if (sum->time == 0)
        return;
    bool crowded = roster->active.length >= ACTIVE_MAX && !map_get(&roster->members, sum->pid);
    if (drained->key->tid == 0 || crowded) {
        gatherer->lost += drained->key->tid ? 1 : sum->spilled;
        add_unowned(gatherer, drained);
        return;
    }
    struct member *member = roster_find(roster, sum);
    if (!member)
        return;
    /* The last microseconds of a process whose exit has been reported. */
    struct count counts[EVENTS_MAX];
    if (member->exited && !member->active) {
        if (member->task && is_in_scope(gatherer, member, drained))
            add_to_total(gatherer, drained, sum->wait, counts);
        return;
    }
    credit(gatherer, member, drained);
    if (sum->flags & SLICE_PROCESS_EXITED)
        roster_mark_exited(roster, member);
}

static bool drain(struct gatherer *gatherer, struct kernel *successor, struct error *error)
{
    const struct drained *sums;
    const struct drained *repeated;
    size_t length;
    size_t repeats;
    struct itimerspec step = {.it_value = {DRAIN_PERIOD / SECOND, DRAIN_PERIOD % SECOND}};
    timerfd_settime(gatherer->head.fd, 0, &step, NULL);
    gatherer->roster.now = clock_read(CLOCK_BOOTTIME);
    /* What a successor has counted so far, the old program has too. */
    bool drained = kernel_drain(gatherer->kernel, &sums, &length, error) &&
                   (!successor || kernel_drain(successor, &repeated, &repeats, error));
    for (size_t i = 0; drained && i < length; i++)
        take(gatherer, &sums[i]);
    return drained && (!gatherer->roster.out_of_memory || error_no_memory(error));
}

/*
 * Where groups take turns, a short task may run wholly outside an event's turn, and so has no
 * estimate. All the work of a CPU together does have one.
 */
static void estimate_cpus(struct gatherer *gatherer)
{
    for (unsigned cpu = 0; cpu < gatherer->cpus.length; cpu++) {
        struct count *counts = rows_at(&gatherer->cpus, cpu)->counts;
        struct count pooled[EVENTS_MAX];
        kernel_take_pool(gatherer->kernel, cpu, pooled);
        for (size_t i = 0; i < gatherer->cpus.events; i++)
            if (counts[i].quality & QUALITY_PARTIAL && pooled[i].quality == QUALITY_SCALED)
                counts[i] = (struct count){MAX(counts[i].value, pooled[i].value), QUALITY_SCALED};
    }
}

/* With a successor, that takes over. */
static bool end_interval(struct gatherer *gatherer, struct kernel *successor, struct error *error)
{
    gatherer->head.began = clock_read(CLOCK_MONOTONIC);
    bool drained = drain(gatherer, successor, error);
    estimate_cpus(gatherer);
    if (successor) {
        kernel_close(gatherer->kernel);
        gatherer->engine->state = gatherer->kernel = successor;
    }
    return drained;
}

static bool follow(struct collector *collector, struct error *error)
{
    return drain((struct gatherer *)collector, NULL, error);
}

static void start_interval(struct gatherer *gatherer)
{
    const struct run *run = gatherer->roster.run;
    roster_restart(&gatherer->roster);
    for (size_t cpu = 0; cpu < gatherer->cpus.length; cpu++)
        run_zero_counts(run, rows_at(&gatherer->cpus, cpu)->counts);
    gatherer->opened = gatherer->roster.now;
    gatherer->lost = 0;
    gatherer->incomplete = false;
}

/*
 * The run ends with the command, or with the processes of -p. A zombie's last slice may not have
 * ended yet, and a full map may have lost it, so /proc is asked: before the drain, which then has
 * their work.
 */
static void note_awaited_exits(struct gatherer *gatherer)
{
    struct roster *roster = &gatherer->roster;
    const struct scope *scope = roster->scope;
    const pid_t *pids = scope->command ? &scope->command : scope->pids;
    size_t count = scope->command ? 1 : scope->pid_count;
    gatherer->head.over = count > 0;
    for (size_t i = 0; i < count; i++) {
        struct member *member = map_get(&roster->members, (uint64_t)pids[i]);
        struct procfs_stat stat;
        if (member && roster_describe(roster, member, &stat))
            gatherer->head.over = false;
        else if (member)
            roster_mark_exited(roster, member);
    }
}

/* Their sum is the total. */
static void publish_cpus(struct gatherer *gatherer, struct snapshot *snapshot)
{
    run_zero_counts(gatherer->roster.run, snapshot->total);
    for (unsigned cpu = 0; cpu < gatherer->cpus.length; cpu++) {
        const struct row *row = rows_at(&gatherer->cpus, cpu);
        counts_add(snapshot->total, row->counts, snapshot->events);
        bool online = kernel_cpu_is_online(gatherer->kernel, cpu);
        if (scope_has_cpu(gatherer->roster.scope, cpu) &&
            (online || row->counts[EVENT_TASK_CLOCK].value > 0))
            gatherer->roster.out_of_memory |= !rows_add_copy(&snapshot->cpus, row);
    }
}

/* Loading takes a while, so the program for other events starts while the old one still counts. */
static struct kernel *open_successor(struct gatherer *gatherer, struct event_mask wanted)
{
    struct error ignored;
    if (!engine_must_replan(gatherer->engine, wanted))
        return NULL;
    engine_replan(gatherer->engine, wanted);
    struct kernel *successor = kernel_open(gatherer->engine, gatherer->roster.proc, &ignored);
    gatherer->engine->stuck |= !successor;
    return successor;
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    (void)next_duration;
    struct gatherer *gatherer = (struct gatherer *)collector;
    struct roster *roster = &gatherer->roster;
    roster->watches_cgroups = detail->cgroups || roster->scope->cgroup_count > 0;
    struct kernel *successor = open_successor(gatherer, detail->events);
    note_awaited_exits(gatherer);
    if (!end_interval(gatherer, successor, error))
        return false;
    if (roster->scope->pid_count == 0 &&
        (gatherer->lost > 0 || roster->now - gatherer->scanned > SCAN_PERIOD)) {
        roster_scan(roster);
        gatherer->scanned = roster->now;
    }

    publish_roster(roster, detail, snapshot);
    publish_cpus(gatherer, snapshot);
    snapshot->lost.tasks = gatherer->lost;
    if (gatherer->lost > 0)
        snapshot_mark_gap(snapshot);
    if (gatherer->incomplete) {
        counts_mark_partial(snapshot->total, snapshot->events);
        rows_mark_partial(&snapshot->cpus);
    }
    start_interval(gatherer);
    return !roster->out_of_memory || error_no_memory(error);
}

static void close_gatherer(struct collector *collector)
{
    struct gatherer *gatherer = (struct gatherer *)collector;
    roster_free(&gatherer->roster);
    rows_free(&gatherer->cpus);
    file_close(&collector->fd);
    free(gatherer);
}

static bool prepare(struct gatherer *gatherer, struct error *error)
{
    struct roster *roster = &gatherer->roster;
    const struct scope *scope = roster->scope;
    if (gatherer->head.fd < 0)
        return error_system(error, "cannot create a timer");
    for (unsigned cpu = 0; cpu < kernel_cpu_limit(gatherer->kernel); cpu++) {
        struct entity *task = entity_new_cpu(cpu);
        roster->out_of_memory |= !task || !rows_add(&gatherer->cpus, task);
        entity_release(task);
    }
    if (scope->command)
        roster_list(roster, scope->command);
    for (size_t i = 0; i < scope->pid_count; i++)
        roster_list(roster, scope->pids[i]);
    if (!scope->command && scope->pid_count == 0)
        roster_scan(roster);
    gatherer->scanned = roster->now;
    if (roster->out_of_memory)
        return error_no_memory(error);

    /* What ran while pmctop started belongs to no interval. */
    bool drained = end_interval(gatherer, NULL, error);
    start_interval(gatherer);
    return drained;
}

static struct collector *open_gatherer(const struct collector_setup *setup, struct run *run,
                                       struct error *error)
{
    struct gatherer *gatherer = xcalloc(1, sizeof *gatherer);
    if (!gatherer) {
        error_no_memory(error);
        return NULL;
    }
    gatherer->head.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    gatherer->engine = setup->engine;
    gatherer->kernel = setup->engine->state;
    gatherer->events = setup->events;
    gatherer->cpus.events = run->event_count;
    roster_init(&gatherer->roster, setup, run);
    run->per_cpu = true;
    run->discovery = DISCOVERY_BPF;
    if (prepare(gatherer, error))
        return &gatherer->head;
    close_gatherer(&gatherer->head);
    return NULL;
}

static const struct collector_ops collector_ops = {open_gatherer, close_gatherer, follow, collect};

const struct engine_ops bpf_engine = {"bpf", &collector_ops, .start = start, .stop = stop};

/*
 * The collector for the bpf engine. It drains the kernel's sums of time slices, and adds those in
 * scope to their threads, processes and CPUs.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "collect/bpf/process_rows.h"
#include "util/alloc.h"
#include "util/debug_log.h"
#include "util/file.h"
#include "util/text.h"

/* A longer interval is drained in steps, so that the maps keep room and names can still be read. */
#define DRAIN_PERIOD (1500 * MILLISECOND)

/* The slices show every exit. /proc is scanned only for the exits that a full map lost. */
#define SCAN_PERIOD MINUTE

enum { ACTIVE_MAX = 100000 }; /* processes with a row in one interval */

struct bpf_collector {
    struct collector base; /* its `fd` is the timer for DRAIN_PERIOD */
    struct engine *engine;
    struct loader *loader; /* the engine's state */
    const struct event_set *events;
    struct bpf_table table;
    int64_t scanned_at;

    /* The rest is about the current interval. */
    int64_t interval_start; /* since boot */
    struct rows cpus;
    uint64_t lost;
    bool incomplete; /* work that may be in scope could not be told from the rest */
};

/*
 * A wait that ended in a move to another CPU is in the thread's total, and in none of its sums.
 * With -C, the total also has the waits for the CPUs that are left out, and so is of no use.
 */
static uint64_t wait_of(const struct bpf_table *table, struct bpf_thread *thread,
                        const struct slice_entry *entry)
{
    const struct slice_sum *sum = entry->sum;
    if (!entry->newest || table->scope->by_cpu)
        return sum->wait;
    uint64_t before = entry->wait_first;
    if (thread->knows_wait && thread->token == entry->key->token)
        before = thread->waited;
    else if (!thread->knows_wait && (int64_t)sum->thread_start > table->opened)
        before = 0;
    thread->waited = sum->wait_total;
    thread->token = entry->key->token;
    thread->knows_wait = true;
    return sum->wait + sum->wait_total - MIN(before + entry->wait_seen, (uint64_t)sum->wait_total);
}

/*
 * Marks the counts as estimates if the slices include time of another task. The scheduler's own
 * times lag by a kernel tick, so a smaller share proves nothing.
 */
static void mark_if_mixed(const struct slice_sum *sum, struct count *counts, size_t events)
{
    bool mixed = sum->other_task_time > MAX(sum->time / 100, (uint64_t)(10 * MILLISECOND));
    for (size_t i = 0; mixed && i < events; i++)
        counts[i].quality = quality_combine(counts[i].quality, QUALITY_SCALED);
}

static void add_to_total(struct bpf_collector *self, const struct slice_entry *entry, uint64_t wait,
                         struct count *counts)
{
    const struct run *run = self->table.run;
    loader_counts(self->loader, entry->sum, counts);
    for (size_t i = 0; i < run->event_count; i++) {
        if (run->events[i].quality)
            counts[i] = (struct count){.quality = run->events[i].quality};
        else if (self->events->events[i].usage == USAGE_WAIT_TIME)
            counts[i] = count_of_wait(wait, self->table.now - self->interval_start);
    }
    if (run->partial_scope)
        mark_if_mixed(entry->sum, counts, run->event_count);
    loader_add_to_pool(self->loader, entry);
    counts_add(rows_at(&self->cpus, entry->key->cpu)->counts, counts, run->event_count);
}

/* Handles slices that get no row. On a whole machine they still belong in the total. */
static void add_unowned(struct bpf_collector *self, const struct slice_entry *entry)
{
    const struct scope *scope = self->table.scope;
    struct count counts[EVENTS_MAX];
    if (!scope_has_cpu(scope, entry->key->cpu))
        return;
    if (!scope_is_all_processes(scope))
        self->incomplete = true;
    else
        add_to_total(self, entry, entry->sum->wait, counts);
}

static struct row *part_of(struct bpf_process *process)
{
    uint64_t key = entity_part_key(process->entity);
    for (size_t i = process->parts.length; i > 0; i--)
        if (rows_at(&process->parts, i - 1)->key == key)
            return rows_at(&process->parts, i - 1);
    struct row *part = rows_add(&process->parts, process->entity);
    part->key = key;
    return part;
}

static bool is_in_scope(struct bpf_collector *self, const struct bpf_process *process,
                        const struct slice_entry *entry)
{
    const struct scope *scope = self->table.scope;
    const struct entity *entity = process->entity;
    self->incomplete |= scope->cgroup_count > 0 && (!*entity->cgroup || process->cgroup_is_guessed);
    return scope_has_cpu(scope, entry->key->cpu) &&
           scope_admits(scope, entity->name, entity->uid, entity->cgroup) &&
           !(process->pid == scope->command && strcmp(entity->name, SCOPE_WAITING_NAME) == 0);
}

static void add_to_process(struct bpf_collector *self, struct bpf_process *process,
                           const struct slice_entry *entry)
{
    struct bpf_table *table = &self->table;
    const struct slice_sum *sum = entry->sum;
    struct bpf_thread *thread =
        bpf_table_thread(table, process, (pid_t)entry->key->tid, (int64_t)sum->thread_start);
    bpf_table_identify_from_slice(table, process, entry);
    uint64_t wait = wait_of(table, thread, entry);
    thread->exited = sum->flags & SLICE_THREAD_EXITED;
    text_copy(thread->name, sizeof thread->name, sum->name);
    if (!is_in_scope(self, process, entry)) {
        if (thread->exited && !thread->ran)
            bpf_table_drop_thread(process, thread);
        return;
    }

    bpf_table_activate(table, process);
    struct row *part = part_of(process);
    if (!thread->ran)
        list_add(&process->ran, thread);
    struct count counts[EVENTS_MAX];
    thread->ran = true;
    add_to_total(self, entry, wait, counts);
    mark_if_mixed(sum, counts, table->run->event_count);
    packed_cpus_set(&part->cpus, entry->key->cpu);
    packed_cpus_set(&thread->cpus, entry->key->cpu);
    counts_add(part->counts, counts, table->run->event_count);
    counts_add(thread->counts, counts, table->run->event_count);
}

static void add_entry(struct bpf_collector *self, const struct slice_entry *entry)
{
    struct bpf_table *table = &self->table;
    const struct slice_sum *sum = entry->sum;
    /* The sums of a CPU that is left out have no time, but tell of a birth or an exit. */
    if (sum->time == 0 && scope_has_cpu(table->scope, entry->key->cpu))
        return;
    bool too_many = table->active.length >= ACTIVE_MAX && !map_get(&table->processes, sum->pid);
    if (entry->key->tid == 0 || too_many) {
        self->lost += entry->key->tid ? 1 : sum->spilled;
        add_unowned(self, entry);
        return;
    }
    struct bpf_process *process = bpf_table_find(table, sum);
    if (!process)
        return;
    /* These are the last microseconds of a process whose exit has already been reported. */
    struct count counts[EVENTS_MAX];
    if (process->exited && !process->active) {
        if (process->entity && is_in_scope(self, process, entry))
            add_to_total(self, entry, sum->wait, counts);
        return;
    }
    add_to_process(self, process, entry);
    if (sum->flags & SLICE_PROCESS_EXITED)
        bpf_table_mark_exited(table, process);
}

static bool drain(struct bpf_collector *self, struct loader *next_loader, struct error *error)
{
    const struct slice_entry *sums;
    const struct slice_entry *repeated;
    size_t length;
    size_t repeats;
    struct itimerspec step = {.it_value = {DRAIN_PERIOD / SECOND, DRAIN_PERIOD % SECOND}};
    timerfd_settime(self->base.fd, 0, &step, NULL);
    self->table.now = clock_read(CLOCK_BOOTTIME);
    /* What the next loader has counted so far is discarded, since the old one has it too. */
    bool drained = loader_drain(self->loader, &sums, &length, error) &&
                   (!next_loader || loader_drain(next_loader, &repeated, &repeats, error));
    for (size_t i = 0; drained && i < length; i++)
        add_entry(self, &sums[i]);
    return drained;
}

/*
 * When groups are multiplexed, a short task may run wholly outside an event's turn, and so has no
 * estimate. All the work of a CPU together does have one.
 */
static void estimate_cpus(struct bpf_collector *self)
{
    for (unsigned cpu = 0; cpu < self->cpus.length; cpu++) {
        struct count *counts = rows_at(&self->cpus, cpu)->counts;
        struct count pooled[EVENTS_MAX];
        loader_take_pool(self->loader, cpu, pooled);
        for (size_t i = 0; i < self->cpus.events; i++)
            if (counts[i].quality & QUALITY_PARTIAL && pooled[i].quality == QUALITY_SCALED)
                counts[i] = (struct count){MAX(counts[i].value, pooled[i].value), QUALITY_SCALED};
    }
}

/* If there is a `next_loader`, it replaces the current one. */
static bool end_interval(struct bpf_collector *self, struct loader *next_loader,
                         struct error *error)
{
    self->base.interval_start = clock_read(CLOCK_MONOTONIC);
    bool drained = drain(self, next_loader, error);
    estimate_cpus(self);
    if (next_loader) {
        loader_close(self->loader);
        self->engine->state = self->loader = next_loader;
    }
    return drained;
}

static bool handle_events(struct collector *collector, struct error *error)
{
    return drain((struct bpf_collector *)collector, NULL, error);
}

static void start_interval(struct bpf_collector *self)
{
    const struct run *run = self->table.run;
    bpf_table_restart(&self->table);
    for (size_t cpu = 0; cpu < self->cpus.length; cpu++)
        run_zero_counts(run, rows_at(&self->cpus, cpu)->counts);
    self->interval_start = self->table.now;
    self->lost = 0;
    self->incomplete = false;
}

/*
 * The run ends with the command, or with the processes of -p. A zombie's last slice may not have
 * ended yet, and a full map may have lost it, so /proc is asked. That must happen before the drain,
 * so that the drain has all the work of the processes that are found to have exited.
 */
static void note_awaited_exits(struct bpf_collector *self)
{
    struct bpf_table *table = &self->table;
    const struct scope *scope = table->scope;
    const pid_t *pids = scope->command ? &scope->command : scope->pids;
    size_t count = scope->command ? 1 : scope->pid_count;
    self->base.run_ended = count > 0;
    for (size_t i = 0; i < count; i++) {
        struct bpf_process *process = map_get(&table->processes, (uint64_t)pids[i]);
        struct procfs_stat stat;
        if (process && bpf_table_identify_from_proc(table, process, &stat))
            self->base.run_ended = false;
        else if (process)
            bpf_table_mark_exited(table, process);
    }
}

/* Adds the rows of the CPUs, and their sum as the total. */
static void add_cpu_rows(struct bpf_collector *self, struct snapshot *snapshot)
{
    run_zero_counts(self->table.run, snapshot->total);
    for (unsigned cpu = 0; cpu < self->cpus.length; cpu++) {
        const struct row *row = rows_at(&self->cpus, cpu);
        counts_add(snapshot->total, row->counts, snapshot->events);
        if (loader_cpu_is_online(self->loader, cpu) || row->counts[EVENT_TASK_CLOCK].value > 0)
            rows_add_copy(&snapshot->cpus, row);
    }
}

/* Loading takes a while, so the program for other events starts while the old one still counts. */
static struct loader *open_next_loader(struct bpf_collector *self, struct event_mask wanted)
{
    struct error error;
    if (!engine_must_replan(self->engine, wanted))
        return NULL;
    engine_replan(self->engine, wanted);
    struct loader *next_loader = loader_open(self->engine, self->table.proc, &error);
    if (!next_loader) {
        debug_log("bpf: the old events stay: %s", error.message);
        self->engine->switch_failed = true;
    }
    return next_loader;
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    (void)next_duration;
    struct bpf_collector *self = (struct bpf_collector *)collector;
    struct bpf_table *table = &self->table;
    table->watches_cgroups = detail->cgroups || table->scope->cgroup_count > 0;
    struct loader *next_loader = open_next_loader(self, detail->events);
    note_awaited_exits(self);
    if (!end_interval(self, next_loader, error))
        return false;
    if (table->scope->pid_count == 0 &&
        (self->lost > 0 || table->now - self->scanned_at > SCAN_PERIOD)) {
        bpf_table_scan(table);
        self->scanned_at = table->now;
    }

    bpf_rows_add(table, detail, snapshot);
    add_cpu_rows(self, snapshot);
    snapshot->lost.tasks = self->lost;
    if (self->lost > 0) {
        debug_log("bpf: %" PRIu64 " slices found the map or the process table full", self->lost);
        snapshot_mark_gap(snapshot);
    }
    if (self->incomplete) {
        counts_mark_partial(snapshot->total, snapshot->events);
        rows_mark_partial(&snapshot->cpus);
    }
    engine_review_plan(self->engine, snapshot);
    start_interval(self);
    return true;
}

static void close_collector(struct collector *collector)
{
    struct bpf_collector *self = (struct bpf_collector *)collector;
    bpf_table_free(&self->table);
    rows_free(&self->cpus);
    file_close(&collector->fd);
    free(self);
}

static bool prepare(struct bpf_collector *self, struct error *error)
{
    struct bpf_table *table = &self->table;
    const struct scope *scope = table->scope;
    if (self->base.fd < 0)
        return error_system(error, "cannot create a timer");
    for (unsigned cpu = 0; cpu < loader_cpu_limit(self->loader); cpu++) {
        struct entity *entity = entity_new_cpu(cpu);
        rows_add(&self->cpus, entity);
        entity_release(entity);
    }
    if (scope->command)
        bpf_table_add_pid(table, scope->command);
    for (size_t i = 0; i < scope->pid_count; i++)
        bpf_table_add_pid(table, scope->pids[i]);
    if (!scope->command && scope->pid_count == 0)
        bpf_table_scan(table);
    self->scanned_at = table->now;

    /* What ran while pmctop started belongs to no interval. */
    bool drained = end_interval(self, NULL, error);
    start_interval(self);
    return drained;
}

static struct collector *open_collector(const struct collector_setup *setup, struct run *run,
                                        struct error *error)
{
    struct bpf_collector *self = xcalloc(1, sizeof *self);
    self->base.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    self->engine = setup->engine;
    self->loader = setup->engine->state;
    self->events = setup->events;
    self->cpus.events = run->event_count;
    bpf_table_init(&self->table, setup, run);
    run->per_cpu = true;
    run->discovery = DISCOVERY_BPF;
    if (prepare(self, error))
        return &self->base;
    close_collector(&self->base);
    return NULL;
}

static bool is_wanted(const struct collector_setup *setup)
{
    return setup->engine->ops->counts_on_cpus;
}

const struct collector_ops bpf_collector = {
    .name = "bpf",
    .provides = PROVIDES_PROCESSES,
    .is_wanted = is_wanted,
    .open = open_collector,
    .close = close_collector,
    .handle_events = handle_events,
    .collect = collect,
};

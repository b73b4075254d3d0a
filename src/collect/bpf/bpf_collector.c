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
#include "collect/bpf/runners.h"
#include "collect/bpf/slice_times.h"
#include "collect/bpf/stuck_threads.h"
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
    struct stuck_threads stuck;
    struct runners runners;

    /* The rest is about the current interval. */
    int64_t interval_start; /* since boot */
    struct rows cpus;
    struct rows interrupts; /* of each CPU while it was idle */
    uint64_t lost;
    bool incomplete; /* work that may be in scope could not be told from the rest */
};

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

static void count_sum(const struct bpf_collector *self, const struct slice_sum *sum, uint64_t wait,
                      struct count *counts)
{
    struct slice_times times =
        slice_times_of_sum(sum, count_of_wait(wait, self->table.now - self->interval_start),
                           loader_traces_interrupts(self->loader));
    loader_counts(self->loader, sum, counts);
    slice_times_store(&times, self->events, self->table.run, counts);
}

static void add_to_total(struct bpf_collector *self, const struct slice_entry *entry, uint64_t wait,
                         struct count *counts)
{
    const struct run *run = self->table.run;
    count_sum(self, entry->sum, wait, counts);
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
    return scope_has_cpu(scope, entry->key->cpu) && !entity->outside &&
           !scope_awaits_exec(scope, process->pid, entity->name);
}

/* Returns the part of the process that has the counts. */
static struct row *add_to_thread(struct bpf_collector *self, struct bpf_process *process,
                                 struct bpf_thread *thread, const struct count *counts)
{
    bpf_table_activate(&self->table, process);
    struct row *part = part_of(process);
    if (!thread->ran)
        list_add(&process->ran, thread);
    thread->ran = true;
    counts_add(part->counts, counts, self->table.run->event_count);
    counts_add(thread->counts, counts, self->table.run->event_count);
    return part;
}

static void add_to_process(struct bpf_collector *self, struct bpf_process *process,
                           const struct slice_entry *entry)
{
    struct bpf_table *table = &self->table;
    const struct slice_sum *sum = entry->sum;
    struct bpf_thread *thread =
        bpf_table_thread(table, process, (pid_t)entry->key->tid, (int64_t)sum->thread_start);
    change_marks_note(&process->marks, &thread->memory_mark, &sum->marks);
    bpf_table_identify_from_slice(table, process, entry);
    uint64_t wait = stuck_threads_take_wait(&self->stuck, thread, entry);
    thread->exited = sum->flags & SLICE_THREAD_EXITED;
    text_copy(thread->name, sizeof thread->name, sum->name);
    if (!is_in_scope(self, process, entry)) {
        thread->end = SLICE_SLEEPS;
        if (thread->exited && !thread->ran)
            bpf_table_drop_thread(process, thread);
        return;
    }

    struct count counts[EVENTS_MAX];
    add_to_total(self, entry, wait, counts);
    mark_if_mixed(sum, counts, table->run->event_count);
    struct row *part = add_to_thread(self, process, thread, counts);
    packed_cpus_set(&part->cpus, entry->key->cpu);
    packed_cpus_set(&thread->cpus, entry->key->cpu);
    stuck_threads_note(&self->stuck, process, thread, entry);
    runners_add(&self->runners, part->entity, sum);
}

static void add_stuck(const struct stuck_time *stuck, void *context)
{
    struct bpf_collector *self = context;
    const struct run *run = self->table.run;
    struct bpf_thread *thread = stuck->thread;
    bool waits = thread->end == SLICE_WAITS;
    struct slice_times times = {0};
    struct count counts[EVENTS_MAX] = {0};
    times.of[waits ? USAGE_WAIT_TIME : USAGE_IO_WAIT_TIME].value = stuck->time;
    slice_times_store(&times, self->events, run, counts);
    struct row *part = add_to_thread(self, stuck->process, thread, counts);
    unsigned cpu = MIN(thread->cpu, (unsigned)self->cpus.length - 1);
    counts_add(rows_at(&self->cpus, cpu)->counts, counts, run->event_count);
    if (waits) {
        packed_cpus_set(&part->cpus, cpu);
        packed_cpus_set(&thread->cpus, cpu);
    }
    if (waits && stuck->throughout)
        runners_add_for_stuck(&self->runners, part->entity, thread->cpu);
}

static void add_entry(struct bpf_collector *self, const struct slice_entry *entry)
{
    struct bpf_table *table = &self->table;
    const struct slice_sum *sum = entry->sum;
    /* The sums of a CPU that is left out have no time, but tell of a birth or an exit. */
    if (sum->time == 0 && scope_has_cpu(table->scope, entry->key->cpu))
        return;
    struct count counts[EVENTS_MAX];
    if (entry->key->tid == 0 && entry->key->token == SLICE_TOKEN_INTERRUPTS) {
        count_sum(self, sum, 0, counts);
        counts_add(rows_at(&self->interrupts, entry->key->cpu)->counts, counts,
                   table->run->event_count);
        return;
    }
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
    if (process->exited && !process->active) {
        if (process->entity && is_in_scope(self, process, entry))
            add_to_total(self, entry, sum->wait, counts);
        return;
    }
    add_to_process(self, process, entry);
    if (sum->flags & SLICE_PROCESS_EXITED)
        bpf_table_mark_exited(table, process);
}

/* `now` is on the monotonic clock. */
static bool drain(struct bpf_collector *self, int64_t now, struct loader *next_loader,
                  struct error *error)
{
    struct slice_entry *sums;
    struct slice_entry *repeated;
    size_t length;
    size_t repeats;
    struct itimerspec step = {.it_value = {DRAIN_PERIOD / SECOND, DRAIN_PERIOD % SECOND}};
    timerfd_settime(self->base.fd, 0, &step, NULL);
    self->table.now = clock_read(CLOCK_BOOTTIME);
    /* What the next loader has counted so far is discarded, since the old one has it too. */
    if (!loader_drain(self->loader, &sums, &length, error) ||
        (next_loader && !loader_drain(next_loader, &repeated, &repeats, error)))
        return false;
    for (size_t i = 0; i < length; i++)
        add_entry(self, &sums[i]);
    if (stuck_threads_need_scan(&self->stuck, self->loader) &&
        !stuck_threads_scan(&self->stuck, self->loader, error))
        return false;
    stuck_threads_count(&self->stuck, now, self->lost > 0, add_stuck, self);
    runners_end_drain(&self->runners, sums, length);
    return true;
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
    bool drained = drain(self, self->base.interval_start, next_loader, error);
    estimate_cpus(self);
    if (next_loader) {
        loader_close(self->loader);
        self->engine->state = self->loader = next_loader;
    }
    return drained && (!next_loader || stuck_threads_scan(&self->stuck, next_loader, error));
}

static bool handle_events(struct collector *collector, struct error *error)
{
    return drain((struct bpf_collector *)collector, clock_read(CLOCK_MONOTONIC), NULL, error);
}

static void start_interval(struct bpf_collector *self)
{
    const struct run *run = self->table.run;
    bpf_table_restart(&self->table);
    for (size_t cpu = 0; cpu < self->cpus.length; cpu++) {
        run_zero_counts(run, rows_at(&self->cpus, cpu)->counts);
        run_zero_counts(run, rows_at(&self->interrupts, cpu)->counts);
    }
    contention_free(&self->runners.contention);
    self->interval_start = self->table.now;
    self->lost = 0;
    self->incomplete = self->table.identity.in_doubt = false;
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
static void add_cpu_rows(struct bpf_collector *self, bool with_interrupts,
                         struct snapshot *snapshot)
{
    run_zero_counts(self->table.run, snapshot->total);
    for (unsigned cpu = 0; cpu < self->cpus.length; cpu++) {
        const struct row *row = rows_at(&self->cpus, cpu);
        counts_add(snapshot->total, row->counts, snapshot->events);
        if (!loader_cpu_is_online(self->loader, cpu) && row->counts[EVENT_TASK_CLOCK].value == 0)
            continue;
        rows_add_copy(&snapshot->cpus, row);
        if (with_interrupts)
            rows_add_copy(&snapshot->interrupts, rows_at(&self->interrupts, cpu));
    }
}

/* Loading takes a while, so the program for other events starts while the old one still counts. */
static struct loader *open_next_loader(struct bpf_collector *self, struct event_mask wanted)
{
    struct error error;
    if (!engine_must_replan(self->engine, wanted))
        return NULL;
    struct plan old = self->engine->plan;
    engine_replan(self->engine, wanted);
    struct loader *next_loader = loader_open(self->engine, self->table.proc, &error);
    if (!next_loader) {
        debug_log("bpf: the old events stay: %s", error.message);
        self->engine->plan = old;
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
    bool traced_interrupts = loader_traces_interrupts(self->loader);
    struct loader *next_loader = open_next_loader(self, detail->events);
    note_awaited_exits(self);
    if (!end_interval(self, next_loader, error))
        return false;
    if (table->scope->pid_count == 0 &&
        (self->lost > 0 || table->now - self->scanned_at > SCAN_PERIOD)) {
        bpf_table_scan(table);
        self->scanned_at = table->now;
    }

    snapshot->lost.tasks = self->lost;
    bpf_rows_add(table, detail, snapshot);
    add_cpu_rows(self, traced_interrupts, snapshot);
    runners_end_interval(&self->runners, snapshot);
    if (self->lost > 0) {
        debug_log("bpf: %" PRIu64 " slices found the map or the process table full", self->lost);
        snapshot_mark_gap(snapshot);
    }
    if (self->incomplete || table->identity.in_doubt) {
        counts_mark_partial(snapshot->total, snapshot->events);
        rows_mark_partial(&snapshot->cpus);
    }
    engine_review_plan(self->engine, snapshot);
    start_interval(self);
    return true;
}

static void finish(struct collector *collector, struct snapshot *snapshot)
{
    runners_fit_to_waits(snapshot, ((struct bpf_collector *)collector)->table.run);
}

static void close_collector(struct collector *collector)
{
    struct bpf_collector *self = (struct bpf_collector *)collector;
    bpf_table_free(&self->table);
    stuck_threads_free(&self->stuck);
    runners_free(&self->runners);
    rows_free(&self->cpus);
    rows_free(&self->interrupts);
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
        rows_add(&self->interrupts, entity);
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
    return drained && stuck_threads_scan(&self->stuck, self->loader, error);
}

static struct collector *open_collector(const struct collector_setup *setup, struct run *run,
                                        struct error *error)
{
    struct bpf_collector *self = xcalloc(1, sizeof *self);
    self->base.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    self->engine = setup->engine;
    self->loader = setup->engine->state;
    self->events = setup->events;
    self->stuck.table = self->runners.table = &self->table;
    self->cpus.events = self->interrupts.events = run->event_count;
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
    .finish = finish,
};

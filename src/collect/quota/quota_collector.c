/* The collector of throttled_time and of the quotas. It divides the waits that the rows have. */
#include <stdlib.h>

#include "collect/collector.h"
#include "collect/quota/quota_tracker.h"
#include "system/process_identity.h"
#include "util/alloc.h"
#include "util/text.h"

struct quota_collector {
    struct collector base;
    struct procfs *proc;
    const struct run *run;
    struct quota_tracker tracker;
    struct event_mask events; /* throttled_time, under each name that it has */
    size_t throttled;         /* the first of those */
    size_t wait;
};

/* A process's place in the hierarchy of the cpu controller. */
struct placement {
    struct cpu_cgroup *cgroup; /* NULL if unknown */
    bool guessed;              /* from its parent, since the process was gone before it was read */
};

static struct event_mask events_with(const struct event_set *events, enum usage_field field)
{
    struct event_mask mask = {0};
    for (size_t i = 0; i < events->length; i++)
        if (events->events[i].usage == field)
            event_mask_add(&mask, i);
    return mask;
}

static struct placement place(struct quota_collector *self, const struct entity *task)
{
    struct cpu_cgroups *cgroups = &self->tracker.cgroups;
    const struct entity *process = entity_process(task);
    if (!cgroups->mount.is_v1)
        return (struct placement){cpu_cgroups_get(cgroups, process->cgroup), false};
    const struct entity *known = process;
    while (!*known->cpu_cgroup && known->parent)
        known = known->parent;
    return (struct placement){cpu_cgroups_get(cgroups, known->cpu_cgroup), known != process};
}

static void set_count(const struct quota_collector *self, struct count *counts, struct count count)
{
    FOR_EACH_EVENT (event, self->events)
        counts[event] = count;
}

static void note_waits(struct quota_collector *self, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        uint64_t wait = row->counts[self->wait].value;
        quota_tracker_note(&self->tracker, place(self, row->entity).cgroup,
                           (struct cgroup_waits){wait, row->split ? 0 : wait}, false);
    }
    for (size_t i = 0; i < snapshot->threads.length; i++) {
        const struct row *row = rows_at(&snapshot->threads, i);
        quota_tracker_note(&self->tracker, place(self, row->entity).cgroup,
                           (struct cgroup_waits){0, row->counts[self->wait].value}, false);
    }
}

/* The open process shows its quota even while it is idle, and has no row. */
static struct cpu_cgroup *note_focus(struct quota_collector *self, pid_t pid)
{
    struct cpu_cgroups *cgroups = &self->tracker.cgroups;
    char text[IDENTITY_TEXT_SIZE];
    char path[IDENTITY_TEXT_SIZE];
    if (!pid || procfs_read(self->proc, pid, 0, "cgroup", text, sizeof text) <= 0 ||
        !cgroup_paths_of_controller(text, cgroups->mount.is_v1 ? "cpu" : "", path, sizeof path))
        return NULL;
    struct cpu_cgroup *cgroup = cpu_cgroups_get(cgroups, path);
    quota_tracker_note(&self->tracker, cgroup, (struct cgroup_waits){0}, true);
    return cgroup;
}

/* The throttled part of a wait of the row's task. */
static struct count throttled_in(struct quota_collector *self, const struct snapshot *snapshot,
                                 const struct row *row, struct count wait)
{
    if (wait.value == 0 && wait.quality == 0)
        return wait;
    struct placement placement = place(self, row->entity);
    bool limited = quota_tracker_strictest(placement.cgroup) != NULL;
    if (!placement.cgroup || (placement.guessed && !limited))
        return (struct count){.quality = QUALITY_NOT_ATTACHED};
    if (limited && !quality_known(wait.quality))
        return wait;
    bool is_short = row->exited || row->entity->start_time > snapshot->time - snapshot->duration;
    uint64_t runnable = row->counts[EVENT_TASK_CLOCK].value + wait.value;
    struct count count = quota_tracker_throttled(&self->tracker, placement.cgroup, wait.value,
                                                 is_short ? runnable : 0);
    if (limited)
        count.quality = quality_combine(count.quality, wait.quality);
    if (placement.guessed)
        count.quality = quality_combine(count.quality, QUALITY_SCALED);
    return count;
}

/* A process's row, and what its threads add up to. */
struct process_sum {
    struct row *row;
    uint64_t wait;
    struct count throttled;
};

/* The parts of a process share its throttled time as they share its wait. */
static void fill_part(const struct quota_collector *self, struct row *part, const struct row *whole)
{
    uint64_t wait = part->counts[self->wait].value;
    uint64_t all = MAX(whole->counts[self->wait].value, wait);
    struct count count = wait > 0 ? whole->counts[self->throttled] : (struct count){0};
    if (wait < all &&
        (count.value > 0 || part->entity->cgroup_hash != whole->entity->cgroup_hash)) {
        count.value = MIN((uint64_t)((double)count.value * (double)wait / (double)all), wait);
        count.quality = quality_combine(count.quality, QUALITY_SCALED);
    }
    set_count(self, part->counts, count);
}

static void fill_tasks(struct quota_collector *self, struct snapshot *snapshot)
{
    struct map by_id = {0};
    struct process_sum *sums = xcalloc(snapshot->processes.length + 1, sizeof *sums);
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        sums[i].row = rows_at(&snapshot->processes, i);
        if (sums[i].row->split || sums[i].row->divided)
            map_put(&by_id, sums[i].row->entity->id, &sums[i]);
    }
    for (size_t i = 0; i < snapshot->threads.length; i++) {
        struct row *row = rows_at(&snapshot->threads, i);
        struct process_sum *sum = map_get(&by_id, entity_process(row->entity)->id);
        set_count(self, row->counts, throttled_in(self, snapshot, row, row->counts[self->wait]));
        if (sum) {
            sum->wait += row->counts[self->wait].value;
            count_add(&sum->throttled, row->counts[self->throttled]);
        }
    }
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        struct process_sum *sum = &sums[i];
        struct count wait = sum->row->counts[self->wait];
        struct count rest = {wait.value - MIN(sum->wait, wait.value), wait.quality};
        count_add(&sum->throttled, throttled_in(self, snapshot, sum->row, rest));
        sum->throttled.value = MIN(sum->throttled.value, wait.value);
        set_count(self, sum->row->counts, sum->throttled);
    }
    for (size_t i = 0; i < snapshot->parts.length; i++) {
        struct row *part = rows_at(&snapshot->parts, i);
        const struct process_sum *sum = map_get(&by_id, part->entity->id);
        if (sum)
            fill_part(self, part, sum->row);
    }
    free(sums);
    map_free(&by_id, NULL);
}

/* A task that did not run may have been starved, and its wait is then only a lower bound. */
static void fill_idle(struct quota_collector *self, const struct rows *rows)
{
    for (size_t i = 0; i < rows->length; i++) {
        struct row *row = rows_at(rows, i);
        struct count count = {.quality = row->counts[self->wait].quality};
        if (count.quality && !self->tracker.cgroups.hides_ancestors) {
            const struct cpu_cgroup *cgroup = place(self, row->entity).cgroup;
            count.quality = cgroup && !cgroup->parent ? 0 : count.quality;
        }
        set_count(self, row->counts, count);
    }
}

/* The kernel does not say on which CPU a thread was throttled, so its CPUs share that by wait. */
static void add_to_cpus(const struct quota_collector *self, const struct rows *cpus,
                        const struct row *thread)
{
    double all = 0;
    for (size_t i = 0; i < cpus->length; i++)
        if (packed_cpus_has(&thread->cpus, rows_at(cpus, i)->entity->cpu))
            all += (double)rows_at(cpus, i)->counts[self->wait].value;
    for (size_t i = 0; i < cpus->length; i++) {
        struct row *cpu = rows_at(cpus, i);
        uint64_t wait = cpu->counts[self->wait].value;
        if (wait == 0 || !packed_cpus_has(&thread->cpus, cpu->entity->cpu))
            continue;
        struct count share = thread->counts[self->throttled];
        if ((double)wait < all) {
            share.value = (uint64_t)((double)share.value * (double)wait / all);
            share.quality = quality_combine(share.quality, QUALITY_SCALED);
        }
        count_add(&cpu->counts[self->throttled], share);
    }
}

/* Finishes a sum of tasks. It is a lower bound if some of them are unknown, even if it is 0. */
static void finish_sum(const struct quota_collector *self, struct count *counts, bool incomplete)
{
    struct count wait = counts[self->wait];
    struct count sum = counts[self->throttled];
    sum.value = MIN(sum.value, wait.value);
    if (!quality_known(wait.quality))
        sum = wait;
    set_count(self, counts,
              incomplete || wait.quality & QUALITY_PARTIAL ? count_partial(sum) : sum);
}

static void fill_sums(const struct quota_collector *self, struct snapshot *snapshot)
{
    /* A thread without counters still has its wait. */
    bool incomplete = snapshot->lost.tasks > snapshot->process_counts.without_counters;
    set_count(self, snapshot->total, (struct count){0});
    for (size_t i = 0; i < snapshot->processes.length; i++)
        count_add(&snapshot->total[self->throttled],
                  rows_at(&snapshot->processes, i)->counts[self->throttled]);
    finish_sum(self, snapshot->total, incomplete);
    if (!self->run->per_cpu)
        return;
    for (size_t i = 0; i < snapshot->cpus.length; i++)
        set_count(self, rows_at(&snapshot->cpus, i)->counts, (struct count){0});
    size_t cursor = 0;
    for (const struct row *row; (row = snapshot_next_row(snapshot, GROUP_THREAD, &cursor, NULL));)
        if (row->counts[self->throttled].value > 0 || row->counts[self->throttled].quality)
            add_to_cpus(self, &snapshot->cpus, row);
    for (size_t i = 0; i < snapshot->cpus.length; i++)
        finish_sum(self, rows_at(&snapshot->cpus, i)->counts, incomplete);
}

static void publish(struct quota_collector *self, struct snapshot *snapshot, pid_t focus,
                    const struct cpu_cgroup *of_focus)
{
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        struct quota_member member = {row->entity->pid, 0, row->counts[self->throttled].value};
        quota_tracker_publish(place(self, row->entity).cgroup, member, &snapshot->quotas);
        of_focus = member.pid == focus ? NULL : of_focus;
    }
    quota_tracker_publish(of_focus, (struct quota_member){.pid = focus}, &snapshot->quotas);
}

static void fill_all(const struct quota_collector *self, struct snapshot *snapshot,
                     struct count count)
{
    const struct rows *lists[] = {
        &snapshot->processes,     &snapshot->threads,
        &snapshot->parts,         &snapshot->idle->processes,
        &snapshot->idle->threads, self->run->per_cpu ? &snapshot->cpus : NULL};
    for (size_t list = 0; list < COUNT_OF(lists) && lists[list]; list++)
        for (size_t i = 0; i < lists[list]->length; i++)
            set_count(self, rows_at(lists[list], i)->counts, count);
    set_count(self, snapshot->total, count);
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    (void)next_duration;
    (void)error;
    struct quota_collector *self = (struct quota_collector *)collector;
    unsigned always = self->run->events[self->throttled].quality;
    if (always || self->tracker.cgroups.absent) {
        fill_all(self, snapshot, (struct count){.quality = always});
        return true;
    }
    quota_tracker_begin(&self->tracker, snapshot->duration);
    note_waits(self, snapshot);
    const struct cpu_cgroup *of_focus = note_focus(self, detail->focus);
    quota_tracker_read(&self->tracker);
    fill_tasks(self, snapshot);
    fill_idle(self, &snapshot->idle->processes);
    fill_idle(self, &snapshot->idle->threads);
    fill_sums(self, snapshot);
    publish(self, snapshot, detail->focus, of_focus);
    quota_tracker_end(&self->tracker);
    return true;
}

static bool is_wanted(const struct collector_setup *setup)
{
    return event_mask_count(events_with(setup->events, USAGE_THROTTLED_TIME)) > 0;
}

static void mark_unsupported(const struct quota_collector *self, struct run *run,
                             const char *reason)
{
    FOR_EACH_EVENT (event, self->events) {
        run->events[event].quality = QUALITY_UNSUPPORTED;
        text_copy(run->events[event].reason, sizeof run->events[event].reason, reason);
    }
}

static struct collector *open_collector(const struct collector_setup *setup, struct run *run,
                                        struct error *error)
{
    (void)error;
    struct quota_collector *self = xmalloc(sizeof *self);
    *self = (struct quota_collector){
        .base.fd = -1,
        .proc = setup->proc,
        .run = run,
        .tracker.scope = setup->scope,
        .events = events_with(setup->events, USAGE_THROTTLED_TIME),
        .wait = event_mask_next(events_with(setup->events, USAGE_WAIT_TIME), 0),
    };
    self->throttled = event_mask_next(self->events, 0);
    struct cpu_cgroups *cgroups = &self->tracker.cgroups;
    cpu_cgroups_open(cgroups, setup->proc);
    if (self->wait == EVENTS_MAX)
        mark_unsupported(self, run, "it needs wait_time, for which there is no room");
    else if (!cgroups->absent && cgroups->mount.fd < 0)
        mark_unsupported(self, run, "the cgroups of the cpu controller are not mounted");
    return &self->base;
}

static void close_collector(struct collector *collector)
{
    quota_tracker_free(&((struct quota_collector *)collector)->tracker);
    free(collector);
}

const struct collector_ops quota_collector = {
    .name = "quota",
    .is_wanted = is_wanted,
    .open = open_collector,
    .close = close_collector,
    .collect = collect,
};

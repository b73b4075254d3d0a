#include "data/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/macros.h"

#define ALL_ROWS(snapshot)                                                                   \
    {                                                                                        \
        &(snapshot)->processes, &(snapshot)->threads, &(snapshot)->parts, &(snapshot)->cpus, \
            &(snapshot)->departed, &(snapshot)->interrupts                                   \
    }

static size_t head_size(size_t events)
{
    return sizeof(struct snapshot) + events * sizeof(struct count);
}

static size_t machine_bytes(const struct snapshot *snapshot)
{
    return snapshot->machine.length * sizeof *snapshot->machine.cpus;
}

struct snapshot *snapshot_new(size_t events)
{
    struct snapshot *snapshot = xcalloc(1, head_size(events));
    struct rows *lists[] = ALL_ROWS(snapshot);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->events = events;
    snapshot->references = 1;
    snapshot->events = events;
    return snapshot;
}

struct snapshot *snapshot_new_with_idle(size_t events)
{
    struct snapshot *snapshot = snapshot_new(events);
    snapshot->idle = snapshot_new(events);
    return snapshot;
}

struct snapshot *snapshot_copy(const struct snapshot *snapshot)
{
    struct snapshot *copy = xmalloc(head_size(snapshot->events));

    size_t start = offsetof(struct snapshot, time);
    memcpy((char *)copy + start, (const char *)snapshot + start,
           head_size(snapshot->events) - start);
    copy->references = 1;
    copy->idle = NULL;
    copy->packed = false;
    profile_retain(copy->profile);
    copy->quotas = quotas_copy(&snapshot->quotas);
    copy->contention = contention_copy(&snapshot->contention);
    if (snapshot->machine.length > 0)
        copy->machine.cpus = memcpy(xmalloc(machine_bytes(snapshot)), snapshot->machine.cpus,
                                    machine_bytes(snapshot));
    const struct rows *from[] = ALL_ROWS(snapshot);
    struct rows *to[] = ALL_ROWS(copy);
    for (size_t i = 0; i < COUNT_OF(to); i++)
        *to[i] = rows_copy(from[i]);
    return copy;
}

void snapshot_seal(struct snapshot *snapshot)
{
    for (; snapshot; snapshot = snapshot->idle) {
        struct rows *lists[] = ALL_ROWS(snapshot);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            rows_seal(lists[i]);
        quotas_seal(&snapshot->quotas);
    }
}

struct snapshot *snapshot_retain(struct snapshot *snapshot)
{
    if (snapshot)
        snapshot->references++;
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
    while (snapshot && --snapshot->references == 0) {
        struct snapshot *idle = snapshot->idle;
        struct rows *lists[] = ALL_ROWS(snapshot);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            rows_free(lists[i]);
        profile_release(snapshot->profile);
        quotas_free(&snapshot->quotas);
        contention_free(&snapshot->contention);
        free(snapshot->machine.cpus);
        free(snapshot);
        snapshot = idle;
    }
}

static struct snapshot *copy_with_idle(const struct snapshot *snapshot)
{
    struct snapshot *copy = snapshot_copy(snapshot);
    copy->idle = snapshot->idle ? snapshot_copy(snapshot->idle) : NULL;
    return copy;
}

struct snapshot *snapshot_pack(struct snapshot *snapshot)
{
    if (snapshot->references > 1 || (snapshot->idle && snapshot->idle->references > 1)) {
        struct snapshot *copy = copy_with_idle(snapshot);
        snapshot_release(snapshot);
        snapshot = copy;
    }
    for (struct snapshot *part = snapshot; part; part = part->idle) {
        struct rows *lists[] = ALL_ROWS(part);
        part->packed = true;
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            rows_pack(lists[i]);
    }
    return snapshot;
}

struct snapshot *snapshot_unpack(struct snapshot *snapshot)
{
    return snapshot->packed ? copy_with_idle(snapshot) : snapshot_retain(snapshot);
}

void snapshot_visit_entities(const struct snapshot *snapshot,
                             void (*visit)(const struct entity *entity, void *context),
                             void *context)
{
    for (; snapshot; snapshot = snapshot->idle) {
        const struct rows *lists[] = ALL_ROWS(snapshot);
        for (size_t list = 0; list < COUNT_OF(lists); list++)
            for (size_t i = 0; i < lists[list]->length; i++)
                visit(rows_entity(lists[list], i), context);
    }
}

const struct row *snapshot_find(const struct snapshot *snapshot, uint64_t id, bool thread,
                                struct row_buffer *buffer)
{
    const struct row *process = rows_look_up(&snapshot->processes, id, buffer);
    if (!thread || (process && !process->split))
        return process;
    return rows_look_up(&snapshot->threads, id, buffer);
}

const struct row *snapshot_next_row(const struct snapshot *snapshot, enum grouping grouping,
                                    size_t *cursor, struct row_buffer *buffer)
{
    enum entity_kind kind = grouping_spec(grouping)->kind;
    bool threads = kind == ENTITY_THREAD;
    bool sums = kind == ENTITY_GROUP;
    while (*cursor < snapshot->processes.length) {
        const struct row *row = rows_read(&snapshot->processes, (*cursor)++, buffer);
        if (!(threads && row->split) && !(sums && row->divided))
            return row;
    }
    const struct rows *finer = threads ? &snapshot->threads : &snapshot->parts;
    size_t index = (*cursor)++ - snapshot->processes.length;
    return (threads || sums) && index < finer->length ? rows_read(finer, index, buffer) : NULL;
}

void snapshot_mark_gap(struct snapshot *snapshot)
{
    for (int64_t time = snapshot->time; snapshot; snapshot = snapshot->idle) {
        snapshot->gap = time;
        rows_mark_partial(&snapshot->processes);
        rows_mark_partial(&snapshot->threads);
        rows_mark_partial(&snapshot->parts);
    }
}

void snapshot_drop_profile(struct snapshot *snapshot, const char *notice)
{
    struct profile *dropped = snapshot->profile;
    snapshot->profile = profile_new_dropped(&dropped->info, notice);
    profile_release(dropped);
}

void snapshot_zero_counts(const struct snapshot *snapshot, const struct run *run,
                          const struct entity *task, struct count *counts)
{
    run_zero_counts(run, counts);
    const struct process_counts *tasks = &snapshot->process_counts;
    size_t pruned = tasks->pruned + (task->process ? tasks->pruned_threads : 0);
    if (snapshot->gap || (entity_is_task(task) && pruned > 0))
        counts_mark_partial(counts, snapshot->events);
    for (size_t i = 0; task->outside && i < snapshot->events; i++)
        counts[i].quality = run->events[i].quality ? run->events[i].quality : QUALITY_NOT_ATTACHED;
}

bool snapshot_lacks_subtree(const struct snapshot *snapshot, const struct entity *task)
{
    return task->outside || snapshot->gap || snapshot->process_counts.pruned > 0;
}

size_t snapshot_bytes(const struct snapshot *snapshot)
{
    size_t bytes = 0;
    for (; snapshot; snapshot = snapshot->idle) {
        const struct rows *lists[] = ALL_ROWS(snapshot);
        bytes += head_size(snapshot->events) + profile_bytes(snapshot->profile) +
                 machine_bytes(snapshot) + contention_bytes(&snapshot->contention) +
                 quotas_bytes(&snapshot->quotas);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            bytes += rows_bytes(lists[i]);
    }
    return bytes;
}

void losses_add(struct losses *sum, const struct losses *more)
{
    sum->process_events += more->process_events;
    sum->snapshots += more->snapshots;
    sum->tasks += more->tasks;
}

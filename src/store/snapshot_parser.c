#include <stdlib.h>
#include <string.h>

#include "store/frame.h"
#include "store/snapshot_format.h"
#include "system/process_scope.h"
#include "util/array.h"
#include "util/clock.h"

enum { RECENT_MAX = 8192 };

/* An id must leave room for the hash of entity_part_key. */
#define ID_MAX ((UINT64_C(1) << 39) - 1)

/* Keys of `recent` for the tasks that have no id of their own. */
#define KEY_OF_OUTSIDER (UINT64_C(1) << 63)
#define KEY_OF_THREAD (UINT64_C(1) << 62)

struct unpacking {
    struct unpacker *unpacker;
    struct wire *wire;
    int64_t allowance; /* of memory */
    struct list tasks;
    bool room;
};

static void release_task(void *task)
{
    entity_release(task);
}

/* Each run rounds the time of the boot by itself, so two may differ on a start by that much. */
static uint64_t id_of(const struct unpacker *unpacker, uint64_t packed, const struct entity *task)
{
    const struct entity *earlier = map_get(&unpacker->earlier, (uint64_t)task->tid);
    if (packed && earlier && llabs(earlier->start_time - task->start_time) <= 10 * MILLISECOND)
        return earlier->id;
    /* It stays from 1 to ID_MAX, since the task may be recorded again. */
    return packed ? (packed - 1 + unpacker->id_base % ID_MAX) % ID_MAX + 1 : 0;
}

/* Most tasks are as they were in the snapshot before. */
static struct entity *share(struct unpacker *unpacker, const struct entity *read)
{
    uint64_t key = read->id ? read->id : KEY_OF_OUTSIDER | (uint64_t)read->pid;
    key |= read->process ? KEY_OF_THREAD : 0;
    struct entity *known = map_get(&unpacker->recent, key);
    if (known && known->process == read->process && known->outside == read->outside &&
        entity_equal(known, read))
        return entity_retain(known);
    struct entity *task = NULL;
    if (read->process)
        entity_update_thread(&task, read->process, read->id, read->tid, read->start_time,
                             read->name);
    else
        task = entity_new_process(read);
    if (task && map_put(&unpacker->recent, key, task)) {
        entity_retain(task);
        entity_release(known);
    }
    return task;
}

static const char *get_text(struct wire *wire)
{
    const char *text = wire_get_text(wire);
    wire->failed |= strlen(text) > PACKED_TEXT_MAX;
    return text;
}

static void charge(struct unpacking *unpacking, size_t bytes)
{
    unpacking->allowance -= (int64_t)bytes;
    unpacking->wire->failed |= unpacking->allowance < 0;
}

static void get_task(struct unpacking *unpacking, struct entity *elder)
{
    struct wire *wire = unpacking->wire;
    uint64_t flags = wire_get(wire);
    uint64_t id = wire_get_up_to(wire, ID_MAX);
    bool thread = flags & PACKED_TASK_THREAD;
    struct entity read = {.outside = flags & PACKED_TASK_OUTSIDE};
    read.pid = read.tid = (pid_t)wire_get_up_to(wire, INT32_MAX);
    read.start_time = (int64_t)wire_get_up_to(wire, FRAME_TIME_MAX - 1);
    read.name = get_text(wire);
    read.id = id_of(unpacking->unpacker, id, &read);
    wire->failed |= elder ? elder->process != NULL : thread;
    if (!thread) {
        read.parent = elder;
        read.ppid = (pid_t)wire_get_up_to(wire, INT32_MAX);
        read.uid = (uid_t)wire_get_up_to(wire, UINT32_MAX);
        read.user = get_text(wire);
        read.cgroup = get_text(wire);
        read.cmdline = get_text(wire);
    } else if (elder) {
        read = (struct entity){.id = read.id,
                               .pid = elder->pid,
                               .tid = read.tid,
                               .ppid = elder->ppid,
                               .uid = elder->uid,
                               .start_time = read.start_time,
                               .name = read.name,
                               .cmdline = elder->cmdline,
                               .user = elder->user,
                               .cgroup = elder->cgroup,
                               .process = elder,
                               .outside = elder->outside};
    }
    if (wire->failed)
        return;
    struct entity *task = share(unpacking->unpacker, &read);
    unpacking->room = task && list_add(&unpacking->tasks, task);
    if (unpacking->room)
        charge(unpacking, task->bytes);
    else
        entity_release(task);
}

/* From 1. NULL for 0. */
static struct entity *task_numbered(const struct unpacking *unpacking, uint64_t number)
{
    return number > 0 && unpacking->tasks.items ? unpacking->tasks.items[number - 1] : NULL;
}

static void get_tasks(struct unpacking *unpacking)
{
    const struct list *tasks = &unpacking->tasks;
    for (uint64_t link;
         unpacking->room && (link = wire_get_up_to(unpacking->wire, tasks->length + 1));) {
        unpacking->wire->failed |= tasks->length == PACKED_ITEMS_MAX;
        get_task(unpacking, task_numbered(unpacking, link - 1));
    }
}

static void get_counts(const struct unpacking *unpacking, struct count *counts)
{
    const struct unpacker *unpacker = unpacking->unpacker;
    struct count packed[EVENTS_MAX];
    for (size_t i = 0; i < unpacker->packed_events; i++) {
        packed[i].quality = (unsigned)wire_get_up_to(unpacking->wire, (1U << QUALITY_FLAGS) - 1);
        packed[i].value = quality_known(packed[i].quality) ? wire_get(unpacking->wire) : 0;
    }
    for (size_t i = 0; i < unpacker->events; i++)
        counts[i] = unpacker->sources[i] >= 0 ? packed[unpacker->sources[i]]
                                              : (struct count){.quality = QUALITY_NOT_ATTACHED};
}

enum list_kind { OF_PROCESSES, OF_THREADS, OF_PARTS, OF_CPUS };

static struct row *add_row(struct unpacking *unpacking, struct rows *rows, enum list_kind kind)
{
    struct wire *wire = unpacking->wire;
    uint64_t number =
        wire_get_up_to(wire, kind == OF_CPUS ? SCOPE_CPUS_MAX - 1 : unpacking->tasks.length);
    struct entity *cpu = kind == OF_CPUS ? entity_new_cpu((unsigned)number) : NULL;
    struct entity *task = kind == OF_CPUS ? cpu : task_numbered(unpacking, number);
    wire->failed |=
        kind != OF_CPUS && (!task || !task->id || (task->process && kind != OF_THREADS));
    struct row *row = task && !wire->failed ? rows_add(rows, task) : NULL;
    if (row && kind == OF_PARTS)
        row->key = entity_part_key(task);
    if (row)
        charge(unpacking, row_size(rows->events) + entity_process(task)->bytes +
                              (task->process ? task->bytes : 0));
    entity_release(cpu);
    unpacking->room = row != NULL;
    return row;
}

static void get_rows(struct unpacking *unpacking, struct rows *rows, enum list_kind kind)
{
    struct wire *wire = unpacking->wire;
    struct row *row;
    for (uint64_t left = wire_get_up_to(wire, PACKED_ITEMS_MAX);
         left > 0 && unpacking->room && (row = add_row(unpacking, rows, kind)); left--) {
        uint64_t flags = wire_get(wire);
        row->exited = flags & PACKED_ROW_EXITED;
        row->split = flags & PACKED_ROW_SPLIT;
        row->divided = flags & PACKED_ROW_DIVIDED;
        row->named = flags & PACKED_ROW_NAMED;
        for (size_t field = 0; field < MEMORY_FIELDS; field++)
            row->memory.bytes[field] = wire_get(wire) - 1;
        for (size_t word = 0; word < CPU_MASK_WORDS; word++)
            row->cpus.words[word] = wire_get(wire);
        get_counts(unpacking, row->counts);
    }
}

static void get_lists(struct unpacking *unpacking, struct snapshot *snapshot)
{
    if (!unpacking->room)
        return;
    snapshot->gap = (int64_t)wire_get_up_to(unpacking->wire, FRAME_TIME_MAX - 1);
    struct rows *lists[] = {&snapshot->processes, &snapshot->threads, &snapshot->parts,
                            &snapshot->departed, &snapshot->cpus};
    const enum list_kind kinds[] = {OF_PROCESSES, OF_THREADS, OF_PARTS, OF_PROCESSES, OF_CPUS};
    for (size_t i = 0; unpacking->room && i < COUNT_OF(lists); i++)
        get_rows(unpacking, lists[i], kinds[i]);
}

static void get_numbers(struct wire *wire, struct snapshot *snapshot)
{
    snapshot->duration = (int64_t)wire_get_up_to(wire, PACKED_DURATION_MAX);
    snapshot->lost.process_events = wire_get(wire);
    snapshot->lost.snapshots = wire_get(wire);
    snapshot->lost.tasks = wire_get(wire);
    snapshot->census.processes = (size_t)wire_get_up_to(wire, UINT32_MAX);
    snapshot->census.without_counters = (size_t)wire_get_up_to(wire, UINT32_MAX);
    snapshot->cost.cpu_time = (int64_t)wire_get_up_to(wire, PACKED_DURATION_MAX);
    snapshot->cost.rss = wire_get(wire) - 1;
    snapshot->focus.pid = (pid_t)wire_get_up_to(wire, INT32_MAX);
    snapshot->focus.rss = wire_get(wire) - 1;
    snapshot->focus.peak = wire_get(wire) - 1;
    snapshot->focus.swap = wire_get(wire) - 1;
    snapshot->interrupted = wire_get(wire) & 1;
}

struct snapshot *unpack_snapshot(struct unpacker *unpacker, struct wire *wire, int64_t *allowance)
{
    struct unpacking unpacking = {unpacker, wire, *allowance, .room = true};
    struct snapshot *snapshot = snapshot_new(unpacker->events);
    if (!snapshot)
        return NULL;
    if (unpacker->recent.length > RECENT_MAX)
        map_free(&unpacker->recent, release_task);
    get_numbers(wire, snapshot);
    get_counts(&unpacking, snapshot->total);
    get_tasks(&unpacking);
    get_lists(&unpacking, snapshot);
    if (unpacking.room && wire_get_up_to(wire, 1)) {
        snapshot->idle = snapshot_new(unpacker->events);
        unpacking.room = snapshot->idle != NULL;
        get_lists(&unpacking, snapshot->idle);
    }
    for (size_t i = 0; i < unpacking.tasks.length; i++)
        entity_release(unpacking.tasks.items[i]);
    list_free(&unpacking.tasks);
    *allowance = unpacking.allowance;
    if (!unpacking.room || wire->failed) {
        snapshot_release(snapshot);
        return NULL;
    }
    snapshot_seal(snapshot);
    return snapshot;
}

bool unpacker_carry_over(struct unpacker *unpacker, const struct snapshot *totals)
{
    unpacker_free(unpacker);
    const struct rows *lists[] = {&totals->processes, &totals->threads};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list]->length; i++) {
            const struct row *row = rows_at(lists[list], i);
            struct entity *known = map_get(&unpacker->earlier, (uint64_t)row->entity->tid);
            if (row->exited || (known && known->start_time >= row->entity->start_time))
                continue;
            if (!map_put(&unpacker->earlier, (uint64_t)row->entity->tid, row->entity))
                return false;
            entity_retain(row->entity);
            entity_release(known);
        }
    }
    return true;
}

void unpacker_free(struct unpacker *unpacker)
{
    map_free(&unpacker->recent, release_task);
    map_free(&unpacker->earlier, release_task);
}

#include "store/snapshot_format.h"
#include "util/macros.h"

struct packer {
    struct buffer *out; /* gets the tasks, which come first */
    struct buffer rows;
    struct map places; /* for each task's address, its number in the table, from 1 */
    bool too_long;
};

static uintptr_t place_of(const struct packer *packer, const struct entity *task)
{
    return task ? (uintptr_t)map_get(&packer->places, (uintptr_t)task) : 0;
}

static const struct entity *elder_of(const struct entity *task)
{
    return task->process ? task->process : task->parent;
}

static void put_text(struct packer *packer, const char *text)
{
    size_t start = packer->out->length;
    wire_put_text(packer->out, text);
    packer->too_long |= packer->out->length - start > PACKED_TEXT_MAX + 1;
}

static void put_task(struct packer *packer, const struct entity *task)
{
    struct buffer *out = packer->out;
    wire_put(out, 1 + place_of(packer, elder_of(task)));
    wire_put(out, (task->process ? PACKED_TASK_THREAD : 0U) |
                      (task->outside ? PACKED_TASK_OUTSIDE : 0U));
    wire_put(out, task->id);
    wire_put(out, (uint32_t)task->tid);
    wire_put(out, (uint64_t)MAX(task->start_time, 0));
    put_text(packer, task->name);
    if (!task->process) {
        wire_put(out, (uint32_t)task->ppid);
        wire_put(out, task->uid);
        put_text(packer, task->user);
        put_text(packer, task->cgroup);
        put_text(packer, task->cmdline);
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map only holds the number */
    void *place = (void *)(uintptr_t)(packer->places.length + 1);
    out->failed |= !map_put(&packer->places, (uintptr_t)task, place);
}

/* Its ancestors come before it. */
static uintptr_t enter_task(struct packer *packer, const struct entity *task)
{
    const struct entity *line[LINEAGE_MAX + 2];
    size_t length = 0;
    for (const struct entity *at = task; at && !place_of(packer, at) && length < COUNT_OF(line);
         at = elder_of(at))
        line[length++] = at;
    while (length > 0)
        put_task(packer, line[--length]);
    return place_of(packer, task);
}

static void put_counts(struct buffer *out, const struct count *counts, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        wire_put(out, counts[i].quality);
        if (quality_known(counts[i].quality))
            wire_put(out, counts[i].value);
    }
}

static void put_rows(struct packer *packer, const struct rows *rows, bool cpus)
{
    struct buffer *out = &packer->rows;
    packer->too_long |= rows->length > PACKED_ITEMS_MAX;
    wire_put(out, rows->length);
    for (size_t i = 0; i < rows->length; i++) {
        const struct row *row = rows_at(rows, i);
        wire_put(out, cpus ? row->entity->cpu : enter_task(packer, row->entity));
        wire_put(out,
                 (unsigned)(PACKED_ROW_EXITED * row->exited | PACKED_ROW_SPLIT * row->split |
                            PACKED_ROW_DIVIDED * row->divided | PACKED_ROW_NAMED * row->named));
        /* MEMORY_UNKNOWN becomes 0. */
        for (size_t field = 0; field < MEMORY_FIELDS; field++)
            wire_put(out, row->memory.bytes[field] + 1);
        for (size_t word = 0; word < CPU_MASK_WORDS; word++)
            wire_put(out, row->cpus.words[word]);
        put_counts(out, row->counts, rows->events);
    }
}

static void put_lists(struct packer *packer, const struct snapshot *snapshot)
{
    wire_put(&packer->rows, (uint64_t)snapshot->gap);
    put_rows(packer, &snapshot->processes, false);
    put_rows(packer, &snapshot->threads, false);
    put_rows(packer, &snapshot->parts, false);
    put_rows(packer, &snapshot->departed, false);
    put_rows(packer, &snapshot->cpus, true);
}

bool pack_snapshot(struct buffer *out, const struct snapshot *snapshot)
{
    struct packer packer = {.out = out};
    const uint64_t numbers[] = {
        (uint64_t)snapshot->duration,
        snapshot->lost.process_events,
        snapshot->lost.snapshots,
        snapshot->lost.tasks,
        snapshot->census.processes,
        snapshot->census.without_counters,
        (uint64_t)snapshot->cost.cpu_time,
        snapshot->cost.rss + 1,
        (uint64_t)snapshot->focus.pid,
        snapshot->focus.rss + 1,
        snapshot->focus.peak + 1,
        snapshot->focus.swap + 1,
        snapshot->interrupted,
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        wire_put(out, numbers[i]);
    put_counts(out, snapshot->total, snapshot->events);
    put_lists(&packer, snapshot);
    wire_put(&packer.rows, snapshot->idle != NULL);
    if (snapshot->idle)
        put_lists(&packer, snapshot->idle);
    wire_put(out, 0);
    out->failed |= packer.rows.failed;
    buffer_add_bytes(out, packer.rows.data, packer.rows.length);
    bool fits = !packer.too_long && packer.places.length <= PACKED_ITEMS_MAX &&
                snapshot->duration <= PACKED_DURATION_MAX;
    buffer_free(&packer.rows);
    map_free(&packer.places, NULL);
    return fits;
}

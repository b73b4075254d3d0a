#include "store/snapshot_serializer.h"

#include <stdlib.h>

#include "store/profile_serializer.h"
#include "store/quota_section.h"
#include "store/section.h"
#include "store/snapshot_format.h"
#include "system/process_identity.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/hash_map.h"

_Static_assert(STORED_TEXT_MAX + 1 >= IDENTITY_TEXT_SIZE && STORED_TEXT_MAX + 1 >= CMDLINE_SIZE,
               "a live snapshot must fit a recording");

struct serializer {
    struct buffer *out; /* gets the tasks, which are stored before the rows */
    struct buffer rows;
    struct buffer high_cpus; /* these follow the rows, where older readers ignore them */
    struct buffer sections;  /* these come last */
    struct buffer names;     /* the content of the section of names */
    struct map numbers;      /* by address, the number of each task that was written, from 1 */
    bool exceeds_limit;
};

static uintptr_t number_of(const struct serializer *serializer, const struct entity *task)
{
    return task ? (uintptr_t)map_get(&serializer->numbers, (uintptr_t)task) : 0;
}

static const struct entity *linked_task(const struct entity *task)
{
    return task->process ? task->process : task->parent;
}

static void write_text(struct serializer *serializer, struct buffer *out, const char *text)
{
    size_t start = out->length;
    varint_write_text(out, text);
    serializer->exceeds_limit |= out->length - start > STORED_TEXT_MAX + 1;
}

static void write_task(struct serializer *serializer, const struct entity *task)
{
    struct buffer *out = serializer->out;
    varint_write(out, 1 + number_of(serializer, linked_task(task)));
    varint_write(out, (task->process ? STORED_TASK_THREAD : 0U) |
                          (task->outside ? STORED_TASK_OUTSIDE : 0U));
    varint_write(out, task->id);
    varint_write(out, (uint32_t)task->tid);
    varint_write(out, (uint64_t)MAX(task->start_time, 0));
    write_text(serializer, out, task->name);
    if (!task->process) {
        varint_write(out, (uint32_t)task->ppid);
        varint_write(out, task->uid);
        write_text(serializer, out, task->user);
        write_text(serializer, out, task->cgroup);
        write_text(serializer, out, task->cmdline);
    }
    if (!task->process && entity_has_own_names(task)) {
        varint_write(&serializer->names, serializer->numbers.length + 1);
        write_text(serializer, &serializer->names, task->program);
        write_text(serializer, &serializer->names, task->container);
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map only holds the number */
    void *number = (void *)(uintptr_t)(serializer->numbers.length + 1);
    map_put(&serializer->numbers, (uintptr_t)task, number);
}

/* Writes a task after its ancestors, unless it was written before. Returns the task's number. */
static uintptr_t write_with_ancestors(struct serializer *serializer, const struct entity *task)
{
    const struct entity *chain[ANCESTORS_MAX + 2];
    size_t length = 0;
    for (const struct entity *at = task;
         at && !number_of(serializer, at) && length < COUNT_OF(chain); at = linked_task(at))
        chain[length++] = at;
    while (length > 0)
        write_task(serializer, chain[--length]);
    return number_of(serializer, task);
}

static void write_counts(struct buffer *out, const struct count *counts, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        varint_write(out, counts[i].quality);
        if (quality_known(counts[i].quality))
            varint_write(out, counts[i].value);
    }
}

static void write_cpus(struct serializer *serializer, const struct packed_cpus *cpus)
{
    size_t length = packed_cpus_length(cpus);
    uint64_t word = 0;
    for (size_t i = 0; i < CPU_MASK_LOW_WORDS; i++) {
        word = packed_cpus_word(cpus, i);
        if (i == CPU_MASK_LOW_WORDS - 1 && length > CPU_MASK_LOW_WORDS)
            word |= CPU_MASK_UNNUMBERED;
        varint_write(&serializer->rows, word);
    }
    if (word & CPU_MASK_UNNUMBERED)
        varint_write(&serializer->high_cpus, length - CPU_MASK_LOW_WORDS);
    for (size_t i = CPU_MASK_LOW_WORDS; i < length; i++)
        varint_write(&serializer->high_cpus, packed_cpus_word(cpus, i));
}

static void write_rows(struct serializer *serializer, const struct rows *rows, bool cpus)
{
    struct buffer *out = &serializer->rows;
    serializer->exceeds_limit |= rows->length > STORED_ITEMS_MAX;
    varint_write(out, rows->length);
    for (size_t i = 0; i < rows->length; i++) {
        const struct row *row = rows_at(rows, i);
        varint_write(out, cpus ? row->entity->cpu : write_with_ancestors(serializer, row->entity));
        varint_write(out,
                     (unsigned)(STORED_ROW_EXITED * row->exited | STORED_ROW_SPLIT * row->split |
                                STORED_ROW_DIVIDED * row->divided | STORED_ROW_NAMED * row->named |
                                row->state << STORED_ROW_STATE_SHIFT));
        /* MEMORY_UNKNOWN becomes 0. */
        for (size_t field = 0; field < MEMORY_FIELDS; field++)
            varint_write(out, row->memory.bytes[field] + 1);
        write_cpus(serializer, &row->cpus);
        write_counts(out, row->counts, rows->events);
    }
}

static void write_lists(struct serializer *serializer, const struct snapshot *snapshot)
{
    varint_write(&serializer->rows, (uint64_t)snapshot->gap);
    write_rows(serializer, &snapshot->processes, false);
    write_rows(serializer, &snapshot->threads, false);
    write_rows(serializer, &snapshot->parts, false);
    write_rows(serializer, &snapshot->departed, false);
    write_rows(serializer, &snapshot->cpus, true);
}

/* Frees `content`. */
static void add_section(struct serializer *serializer, enum section_tag tag, struct buffer *content)
{
    varint_write(&serializer->sections, tag);
    section_write_bytes(&serializer->sections, content);
}

/* A task that was sampled need not have a row. */
static void write_profile(struct serializer *serializer, const struct profile *profile)
{
    struct buffer section = {0};
    uint32_t *numbers = xcalloc(profile->tasks.length, sizeof *numbers);
    for (size_t i = 0; i < profile->tasks.length; i++)
        numbers[i] = (uint32_t)write_with_ancestors(serializer, profile->tasks.items[i]);
    serializer->exceeds_limit |= !profile_serialize(&section, profile, numbers);
    free(numbers);
    add_section(serializer, SECTION_TAG_PROFILE, &section);
}

static void write_contention(struct serializer *serializer, const struct contention *contention)
{
    struct buffer section = {0};
    varint_write(&section, contention->length);
    for (size_t i = 0; i < contention->length; i++) {
        const struct contention_pair *pair = &contention->pairs[i];
        varint_write(&section, write_with_ancestors(serializer, pair->waiter));
        varint_write(&section, write_with_ancestors(serializer, pair->runner));
        varint_write(&section, pair->time / MICROSECOND);
    }
    add_section(serializer, SECTION_TAG_CONTENTION, &section);
}

static void write_quotas(struct serializer *serializer, const struct quotas *quotas)
{
    struct buffer section = {0};
    quota_section_write(&section, quotas);
    add_section(serializer, SECTION_TAG_QUOTAS, &section);
}

/* Most CPUs follow the one before them, so the gaps between their numbers compress well. */
static void write_machine(struct serializer *serializer, const struct machine_load *machine)
{
    struct buffer section = {0};
    varint_write(&section, machine->length);
    for (size_t i = 0; i < machine->length; i++) {
        varint_write(&section, machine->cpus[i].cpu - (i > 0 ? machine->cpus[i - 1].cpu + 1 : 0));
        for (size_t state = 0; state < CPU_STATES; state++)
            varint_write(&section, machine->cpus[i].ticks[state]);
    }
    add_section(serializer, SECTION_TAG_MACHINE, &section);
}

static void write_interrupts(struct serializer *serializer, const struct rows *interrupts)
{
    struct buffer section = {0};
    varint_write(&section, interrupts->length);
    for (size_t i = 0; i < interrupts->length; i++) {
        varint_write(&section, rows_at(interrupts, i)->entity->cpu);
        write_counts(&section, rows_at(interrupts, i)->counts, interrupts->events);
    }
    add_section(serializer, SECTION_TAG_INTERRUPTS, &section);
}

static void write_sections(struct serializer *serializer, const struct snapshot *snapshot)
{
    if (snapshot->profile)
        write_profile(serializer, snapshot->profile);
    if (snapshot->quotas.length > 0)
        write_quotas(serializer, &snapshot->quotas);
    if (snapshot->machine.length > 0)
        write_machine(serializer, &snapshot->machine);
    if (snapshot->interrupts.length > 0)
        write_interrupts(serializer, &snapshot->interrupts);
    if (snapshot->contention.measured)
        write_contention(serializer, &snapshot->contention);
}

bool snapshot_serialize(struct buffer *out, const struct snapshot *snapshot)
{
    struct serializer serializer = {.out = out};
    map_reserve(&serializer.numbers, snapshot->processes.length + snapshot->threads.length);
    const uint64_t fields[] = {
        (uint64_t)snapshot->duration,
        snapshot->lost.process_events,
        snapshot->lost.snapshots,
        snapshot->lost.tasks,
        snapshot->process_counts.processes,
        snapshot->process_counts.without_counters,
        (uint64_t)snapshot->cost.cpu_time,
        snapshot->cost.rss + 1,
        (uint64_t)snapshot->focus.pid,
        snapshot->focus.rss + 1,
        snapshot->focus.peak + 1,
        snapshot->focus.swap + 1,
        snapshot->interrupted ? STORED_SNAPSHOT_INTERRUPTED : 0U,
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        varint_write(out, fields[i]);
    size_t flags_at = out->length - 1; /* the last field, which takes one byte */
    write_counts(out, snapshot->total, snapshot->events);
    write_lists(&serializer, snapshot);
    varint_write(&serializer.rows, snapshot->idle != NULL);
    if (snapshot->idle)
        write_lists(&serializer, snapshot->idle);
    write_sections(&serializer, snapshot);
    /* The other sections can add tasks, so this one is the last. */
    bool has_names = serializer.names.length > 0;
    if (has_names) {
        varint_write(&serializer.names, 0);
        add_section(&serializer, SECTION_TAG_NAMES, &serializer.names);
    }
    varint_write(out, 0);
    buffer_add_bytes(out, serializer.rows.data, serializer.rows.length);
    if (serializer.high_cpus.length > 0)
        buffer_add_bytes(out, serializer.high_cpus.data, serializer.high_cpus.length);
    if (serializer.sections.length > 0) {
        out->data[flags_at] |= STORED_SNAPSHOT_SECTIONS;
        buffer_add_bytes(out, serializer.sections.data, serializer.sections.length);
        varint_write(out, SECTION_TAG_END);
    }
    if (has_names) {
        out->data[flags_at] |= STORED_SNAPSHOT_TRAILER;
        section_write_trailer(out, serializer.sections.length + 1);
    }
    bool fits = !serializer.exceeds_limit && serializer.numbers.length <= STORED_ITEMS_MAX &&
                snapshot->duration <= STORED_DURATION_MAX;
    buffer_free(&serializer.rows);
    buffer_free(&serializer.sections);
    buffer_free(&serializer.high_cpus);
    map_free(&serializer.numbers, NULL);
    return fits;
}

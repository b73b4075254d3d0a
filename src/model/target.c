#include "model/target.h"

#include <string.h>

bool target_has(const struct target *target, const struct row *row)
{
    if (target->entity && target->grouping == GROUP_THREAD)
        return row->entity->id == target->entity->id;
    if (target->entity && target->grouping == GROUP_CPU)
        return packed_cpus_has(&row->cpus, target->entity->cpu);
    return target_has_process(target, entity_process(row->entity));
}

struct target target_new(enum grouping grouping, struct entity *process)
{
    return (struct target){grouping == GROUP_PROCESS ? entity_retain(process)
                                                     : grouping_new_entity(grouping, process),
                           grouping, false};
}

static const struct row *own_row(const struct target *target, const struct snapshot *snapshot,
                                 struct row_buffer *buffer)
{
    if (target->grouping == GROUP_CPU)
        return rows_look_up(&snapshot->cpus, target->entity->id, buffer);
    return grouping_is_tasks(target->grouping)
               ? snapshot_find(snapshot, target->entity->id, target->grouping == GROUP_THREAD,
                               buffer)
               : NULL;
}

static bool has_many_rows(const struct target *target)
{
    return target->entity && (target->subtree || grouping_is_sums(target->grouping));
}

void target_counts_add(struct target_counts *sum, const struct row *row, const struct run *run)
{
    if (!sum->found)
        run_zero_counts(run, sum->counts);
    sum->state = sum->found ? MAX(sum->state, (enum task_state)row->state) : row->state;
    sum->found = true;
    counts_add(sum->counts, row->counts, run->event_count);
    cpu_mask_add_packed(&sum->cpus, &row->cpus);
}

/* Leaves the counts alone, since every caller goes on to set them. */
static void clear(struct target_counts *sum)
{
    sum->found = false;
    sum->state = STATE_UNKNOWN;
    sum->cpus = (struct cpu_mask){0};
    sum->memory = MEMORY_ALL_UNKNOWN;
}

/* The parts of a divided process stand for it in a group. */
static void add_members(const struct target *target, const struct run *run, const struct rows *rows,
                        struct target_counts *sum)
{
    struct row_buffer buffer;
    for (size_t i = 0; i < rows->length; i++) {
        if (!target_has_process(target, rows_entity(rows, i)))
            continue;
        const struct row *row = rows_read(rows, i, &buffer);
        if (target->subtree || !row->divided)
            target_counts_add(sum, row, run);
    }
}

void target_sum(const struct target *target, const struct run *run, const struct snapshot *snapshot,
                struct target_counts *sum)
{
    clear(sum);
    if (!target->entity) {
        sum->found = true;
        memcpy(sum->counts, snapshot->total, snapshot->events * sizeof snapshot->total[0]);
        return;
    }
    struct row_buffer buffer;
    const struct row *own = own_row(target, snapshot, &buffer);
    if (own)
        sum->memory = own->memory;
    if (has_many_rows(target)) {
        add_members(target, run, &snapshot->processes, sum);
        if (!target->subtree)
            add_members(target, run, &snapshot->parts, sum);
    } else if (own) {
        target_counts_add(sum, own, run);
    }
    if (!sum->found)
        snapshot_zero_counts(snapshot, run, target->entity, sum->counts);
    if (target->subtree && snapshot_lacks_subtree(snapshot, target->entity))
        counts_mark_partial(sum->counts, snapshot->events);
}

uint64_t target_key(const struct target *target, enum series_kind kind, uint64_t detail)
{
    const struct entity *entity = target->entity;
    uint64_t key = hash_mix(hash_mix(detail, kind), target->grouping);
    /* Whether a task without a row has counts of 0 depends on `outside`. */
    return entity ? hash_mix(hash_mix(key, entity->id),
                             (uint64_t)(2 * target->subtree + entity->outside))
                  : key;
}

/* The counts are followed by the first words of the CPUs. */
struct cached_sum {
    uint64_t number;
    bool found;
    enum task_state state;
    struct memory memory;
    struct count counts[];
};

void target_sum_at(const struct target *target, const struct model *model, size_t age,
                   struct target_counts *sum)
{
    static const struct cpu_mask no_cpus;
    const struct ring *ring = &model->ring;
    if (!has_many_rows(target)) {
        target_sum(target, model->run, ring_at(ring, age), sum);
        return;
    }
    size_t events = model->run->event_count;
    size_t words = MIN((size_t)model->run->cpus / 64 + 2, (size_t)CPU_MASK_WORDS);
    size_t counts_size = events * sizeof(struct count);
    size_t cpus_size = words * sizeof(uint64_t);
    struct cached_series *series =
        history_cache_series(ring->cache, target_key(target, SERIES_OF_SUMS, 0),
                             sizeof(struct cached_sum) + counts_size + cpus_size, age + 1);
    struct cached_sum *cached = cached_series_item(series, ring->newest - age);
    if (cached->number == ring->newest - age) {
        clear(sum);
        sum->found = cached->found;
        sum->state = cached->state;
        sum->memory = cached->memory;
        memcpy(sum->counts, cached->counts, counts_size);
        memcpy(sum->cpus.words, cached->counts + events, cpus_size);
        return;
    }
    target_sum(target, model->run, ring_at(ring, age), sum);
    /* CPUs can have higher numbers than their count suggests. */
    if (memcmp(sum->cpus.words + words, no_cpus.words, sizeof no_cpus - cpus_size) != 0)
        return;
    *cached = (struct cached_sum){ring->newest - age, sum->found, sum->state, sum->memory};
    memcpy(cached->counts, sum->counts, counts_size);
    memcpy(cached->counts + events, sum->cpus.words, cpus_size);
}

void target_sum_from_groups(const struct target *target, const struct run *run,
                            const struct snapshot *snapshot, const struct rows *sums,
                            struct target_counts *sum)
{
    const struct row *group = rows_find(sums, target->entity->id);
    clear(sum);
    if (group)
        target_counts_add(sum, group, run);
    else
        snapshot_zero_counts(snapshot, run, target->entity, sum->counts);
}

/* `row` is the task's own in the snapshot, or NULL. */
static bool has_exited(const struct target *target, const struct snapshot *snapshot,
                       const struct row *row)
{
    struct row_buffer buffer;
    uint64_t id = entity_process(target->entity)->id;
    if (target->grouping == GROUP_THREAD && !(row && row->exited))
        row = rows_look_up(&snapshot->processes, id, &buffer);
    return (row && row->exited) || rows_look_up(&snapshot->departed, id, &buffer);
}

static bool is_mentioned(const struct target *target, const struct snapshot *snapshot)
{
    struct row_buffer buffer;
    return own_row(target, snapshot, &buffer) || has_exited(target, snapshot, NULL);
}

/* The numbers of some consecutive snapshots that have neither a row of a task nor its exit. */
struct absence {
    uint64_t newest;
    uint64_t oldest;
};

/* How many of the newest snapshots do not mention the task. An idle task would take long to find.
 */
static size_t intervals_absent(const struct target *target, const struct ring *ring)
{
    if (is_mentioned(target, ring_at(ring, 0)))
        return 0;
    struct absence *known = cached_series_item(
        history_cache_series(ring->cache, target_key(target, SERIES_OF_ABSENCE, 0), sizeof *known,
                             1),
        0);
    uint64_t number = ring->newest - 1;
    while (number >= ring_oldest(ring)) {
        if (number <= known->newest && number >= known->oldest)
            number = MAX(known->oldest, ring_oldest(ring));
        else if (is_mentioned(target, ring_at(ring, ring_age(ring, number))))
            break;
        number--;
    }
    *known = (struct absence){ring->newest, number + 1};
    return ring_age(ring, number);
}

struct life target_life(const struct target *target, const struct model *model)
{
    struct life life = {TARGET_ALIVE, .age = SIZE_MAX};
    struct row_buffer buffer;
    if (!target->entity || !grouping_is_tasks(target->grouping) || model->ring.length == 0)
        return life;
    for (size_t age = intervals_absent(target, &model->ring);
         !life.last && age < model->ring.length; age++) {
        const struct snapshot *snapshot = ring_at(&model->ring, age);
        const struct row *row = own_row(target, snapshot, &buffer);
        life.last = row ? row->entity : NULL;
        life.was_split = row && row->split;
        if (life.state == TARGET_ALIVE && has_exited(target, snapshot, row))
            life.state = TARGET_EXITED;
        else if (life.state != TARGET_ALIVE || !row)
            continue;
        life.age = age;
    }
    const struct snapshot *totals = model_totals(model);
    if (!life.last && totals && has_exited(target, totals, own_row(target, totals, &buffer)))
        life.state = TARGET_EXITED;
    if (!life.last && life.state == TARGET_ALIVE &&
        ring_at(&model->ring, 0)->time < target->entity->start_time)
        life.state = TARGET_NOT_STARTED;
    return life;
}

#include "model/totals.h"

#include <stdlib.h>
#include <string.h>

#include "model/totals_containers.h"
#include "model/totals_prune.h"
#include "util/alloc.h"
#include "util/macros.h"

/* Adds to one list of the totals' rows. New rows are kept apart, so that the list stays sorted. */
struct merge {
    struct rows *sums;
    struct rows added;
    int64_t gap; /* see struct snapshot */
    size_t next; /* the index after the row that was found last */
};

static struct merge merge_into(struct rows *sums, int64_t gap)
{
    return (struct merge){.sums = sums, .added.events = sums->events, .gap = gap};
}

/* Rows come in the order of their keys, so on a busy machine the next one is the likeliest. */
static struct row *find_sum(struct merge *merge, uint64_t key)
{
    const struct rows *sums = merge->sums;
    if (merge->next >= sums->length || rows_at(sums, merge->next)->key != key) {
        size_t up_to = array_count_up_to(sums->storage, sums->length, row_size(sums->events), key);
        if (up_to == 0 || rows_at(sums, up_to - 1)->key != key)
            return NULL;
        merge->next = up_to - 1;
    }
    return rows_at(sums, merge->next++);
}

/*
 * `sum` is what find_sum gave. A snapshot has one row for each key, so there is no need to search
 * the rows that were added.
 */
static struct row *add_to_sum(struct merge *merge, struct row *sum, const struct row *row,
                              uint64_t key)
{
    size_t events = merge->sums->events;
    if (sum) {
        struct packed_cpus cpus = sum->cpus;
        if (sum->entity != row->entity) {
            entity_release(sum->entity);
            entity_retain(row->entity);
        }
        *sum = *row;
        sum->cpus = cpus;
        row_add(sum, row, events);
    } else {
        sum = rows_add_copy(&merge->added, row);
        if (merge->gap && row->entity->start_time <= merge->gap)
            counts_mark_partial(sum->counts, events);
    }
    sum->key = key;
    return sum;
}

static void merge_row(struct merge *merge, const struct row *row, uint64_t key)
{
    add_to_sum(merge, find_sum(merge, key), row, key);
}

/*
 * Adds `rows`, and then merges all new rows in from the end, where most of them belong. Sorting
 * the list for each snapshot would take longer with every task that ever ran.
 */
static void merge_finish(struct merge *merge, const struct rows *rows)
{
    struct rows *sums = merge->sums;
    struct rows *added = &merge->added;
    for (size_t i = 0; rows && i < rows->length; i++)
        merge_row(merge, rows_at(rows, i), rows_at(rows, i)->key);
    rows_seal(added);
    size_t old = sums->length;
    /* These rows make room and retain the entities. The CPUs move over with the memcpy. */
    for (size_t i = 0; i < added->length; i++)
        rows_add(sums, rows_at(added, i)->entity);
    for (size_t left = added->length; left > 0;) {
        struct row *place = rows_at(sums, old + left - 1);
        bool old_is_later = old > 0 && rows_at(sums, old - 1)->key > rows_at(added, left - 1)->key;
        memcpy(place, old_is_later ? rows_at(sums, --old) : rows_at(added, --left),
               row_size(sums->events));
    }
    for (size_t i = 0; i < added->length; i++)
        rows_at(added, i)->cpus = (struct packed_cpus){0};
    rows_free(added);
}

static bool changes_part(const struct row *sum, const struct row *row)
{
    return row->divided || (sum->entity != row->entity &&
                            entity_part_key(sum->entity) != entity_part_key(row->entity));
}

/*
 * When a process first gets another thread, or another name, user or cgroup, its sum so far becomes
 * that of its main thread or of its first part.
 */
static void split_and_divide(struct snapshot *sum, const struct snapshot *snapshot)
{
    struct merge processes = merge_into(&sum->processes, 0);
    struct merge threads = merge_into(&sum->threads, 0);
    struct merge parts = merge_into(&sum->parts, 0);
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        struct row *process = find_sum(&processes, row->key);
        if (process && !process->split && row->split) {
            rows_add_copy(&threads.added, process)->divided = false;
            process->split = true;
        }
        if (process && !process->divided && changes_part(process, row)) {
            rows_add_copy(&parts.added, process)->key = entity_part_key(process->entity);
            process->divided = true;
        }
    }
    merge_finish(&threads, NULL);
    merge_finish(&parts, NULL);
}

static void add_rows(struct snapshot *sum, const struct snapshot *snapshot)
{
    split_and_divide(sum, snapshot);
    struct merge processes = merge_into(&sum->processes, sum->gap);
    struct merge threads = merge_into(&sum->threads, sum->gap);
    struct merge parts = merge_into(&sum->parts, sum->gap);
    struct merge cpus = merge_into(&sum->cpus, 0);
    for (size_t i = 0; i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        struct row *process = find_sum(&processes, row->key);
        bool split = row->split || (process && process->split);
        bool divided = row->divided || (process && process->divided);
        process = add_to_sum(&processes, process, row, row->key);
        process->split = split;
        process->divided = divided;
        if (split && !row->split)
            merge_row(&threads, row, row->key);
        if (divided && !row->divided)
            merge_row(&parts, row, entity_part_key(row->entity));
    }
    merge_finish(&processes, NULL);
    merge_finish(&threads, &snapshot->threads);
    merge_finish(&parts, &snapshot->parts);
    merge_finish(&cpus, &snapshot->cpus);
}

/* Interrupts are traced only while a column asks for them, which need not be all the time. */
static void add_interrupts(struct snapshot *sum, const struct snapshot *snapshot)
{
    bool same = (sum->interrupts.length > 0) == (snapshot->interrupts.length > 0);
    struct merge interrupts = merge_into(&sum->interrupts, 0);
    merge_finish(&interrupts, &snapshot->interrupts);
    if ((!same && sum->duration > 0) || snapshot->lost.snapshots > 0)
        rows_mark_partial(&sum->interrupts);
}

/* A thread that did not run in its process's last interval has ended with it all the same. */
static void mark_exits(struct snapshot *sum, const struct snapshot *snapshot)
{
    bool any = false;
    for (size_t i = 0; i < snapshot->departed.length; i++) {
        struct row *row = rows_find(&sum->processes, rows_at(&snapshot->departed, i)->key);
        if (row)
            row->exited = true;
        any |= row && row->split;
    }
    for (size_t i = 0; !any && i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        any = row->exited && rows_find(&sum->processes, row->key)->split;
    }
    for (size_t i = 0; any && i < sum->threads.length; i++) {
        struct row *thread = rows_at(&sum->threads, i);
        const struct row *process =
            thread->exited ? NULL : rows_find(&sum->processes, entity_process(thread->entity)->id);
        thread->exited |= process && process->exited;
    }
}

static void mark_living_partial(struct snapshot *sum)
{
    const struct rows *lists[] = {&sum->processes, &sum->threads, &sum->parts};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->length; i++)
            if (!rows_at(lists[list], i)->exited)
                counts_mark_partial(rows_at(lists[list], i)->counts, sum->events);
}

static void publish_profile(struct totals *totals)
{
    profile_release(totals->sum->profile);
    totals->sum->profile = profile_retain(totals->profiles.builder.profile);
}

struct totals *totals_new(const struct run *run)
{
    struct totals *totals = xcalloc(1, sizeof *totals);
    totals->sum = snapshot_new(run->event_count);
    run_zero_counts(run, totals->sum->total);
    totals->exited_max = TOTALS_EXITED_MAX;
    totals->profiles.max_bytes = PROFILE_SUM_DASHBOARD_BYTES;
    return totals;
}

struct totals *totals_copy(const struct totals *totals)
{
    struct totals *copy = xmalloc(sizeof *copy);
    copy->sum = snapshot_copy(totals->sum);
    copy->exited_max = totals->exited_max;
    copy->has_short_ids = totals->has_short_ids;
    for (size_t i = 0; i < GROUPINGS; i++)
        copy->dropped[i] = rows_copy(&totals->dropped[i]);
    copy->profiles = profile_sum_copy(&totals->profiles);
    publish_profile(copy);
    return copy;
}

void totals_free(struct totals *totals)
{
    if (!totals)
        return;
    snapshot_release(totals->sum);
    for (size_t i = 0; i < GROUPINGS; i++)
        rows_free(&totals->dropped[i]);
    profile_sum_free(&totals->profiles);
    free(totals);
}

void totals_add(struct totals *totals, const struct snapshot *snapshot)
{
    struct snapshot *sum = totals->sum;
    /* If snapshots were lost before this one, any task that lived then may lack some work. */
    int64_t gap = snapshot->lost.snapshots > 0 ? snapshot->time : snapshot->gap;
    if (gap)
        mark_living_partial(sum);
    sum->gap = MAX(sum->gap, gap);
    add_rows(sum, snapshot);
    add_interrupts(sum, snapshot);
    mark_exits(sum, snapshot);
    totals_name_containers(sum, snapshot, &totals->has_short_ids);
    totals_prune(sum, totals->dropped, totals->exited_max);
    /* Pruning sorts and frees the old profile, so the sum must not hold it meanwhile. */
    profile_release(sum->profile);
    sum->profile = NULL;
    profile_sum_add(&totals->profiles, snapshot, sum);
    publish_profile(totals);

    counts_add(sum->total, snapshot->total, sum->events);
    machine_load_add(&sum->machine, &snapshot->machine);
    losses_add(&sum->lost, &snapshot->lost);
    if (snapshot->lost.snapshots > 0) {
        counts_mark_partial(sum->total, sum->events);
        rows_mark_partial(&sum->cpus);
    }
    sum->time = snapshot->time;
    sum->duration += snapshot->duration;
    /* The same threads lack counters tick after tick, so the worst interval stands for all. */
    size_t without =
        MAX(sum->process_counts.without_counters, snapshot->process_counts.without_counters);
    sum->lost.tasks +=
        without - sum->process_counts.without_counters - snapshot->process_counts.without_counters;
    sum->process_counts.processes = snapshot->process_counts.processes;
    sum->process_counts.without_counters = without;
    sum->cost = (struct own_cost){sum->cost.cpu_time + snapshot->cost.cpu_time, snapshot->cost.rss};
}

size_t totals_bytes(const struct totals *totals, const struct snapshot *newest)
{
    enum { USUAL_TEXTS = 40 };
    const struct snapshot *sum = totals->sum;
    size_t rows = sum->processes.length + sum->threads.length + sum->parts.length;
    for (size_t i = 0; i < GROUPINGS; i++)
        rows += totals->dropped[i].length;
    rows -= MIN(rows, newest->processes.length + newest->threads.length);
    return rows * (row_size(sum->events) + sizeof(struct entity) + USUAL_TEXTS);
}

void totals_mark_groups(const struct totals *totals, enum grouping grouping,
                        const struct rows *groups)
{
    const struct rows *dropped = &totals->dropped[grouping];
    for (size_t i = 0; dropped->length >= totals->exited_max && i < groups->length; i++)
        if (!rows_find(dropped, rows_at(groups, i)->key))
            counts_mark_partial(rows_at(groups, i)->counts, groups->events);
}

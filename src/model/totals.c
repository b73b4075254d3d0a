#include "model/totals.h"

#include <string.h>

#include "util/macros.h"

/* Rows of the totals that are being added to. New ones wait, so that the others stay in order. */
struct adder {
    struct rows *sums;
    struct rows fresh;
    int64_t gap;
};

static struct adder adder_of(struct rows *sums, int64_t gap)
{
    return (struct adder){.sums = sums, .fresh.events = sums->events, .gap = gap};
}

/* A snapshot has one row for a key, so a row that it adds need not be found again. */
static struct row *add_row(struct adder *adder, const struct row *row, uint64_t key)
{
    size_t events = adder->sums->events;
    struct row *sum = rows_find(adder->sums, key);
    if (sum) {
        struct cpu_mask cpus = sum->cpus;
        entity_release(sum->entity);
        *sum = *row;
        sum->cpus = cpus;
        entity_retain(sum->entity);
        row_add(sum, row, events);
    } else if (!(sum = rows_add_copy(&adder->fresh, row))) {
        return NULL;
    } else if (adder->gap && row->entity->start_time <= adder->gap) {
        counts_mark_partial(sum->counts, events);
    }
    sum->key = key;
    return sum;
}

static bool add_rows(struct adder *adder, const struct rows *rows)
{
    for (size_t i = 0; i < rows->length; i++)
        if (!add_row(adder, rows_at(rows, i), rows_at(rows, i)->key))
            return false;
    return true;
}

/*
 * Merges the new rows in from the end, where most of them belong. Sorting all for each snapshot
 * would take the time of all tasks that ever ran.
 */
static bool adder_finish(struct adder *adder)
{
    struct rows *sums = adder->sums;
    struct rows *fresh = &adder->fresh;
    size_t old = sums->length;
    size_t added = 0;
    rows_seal(fresh);
    while (added < fresh->length && rows_add_copy(sums, rows_at(fresh, added)))
        added++;
    bool room = added == fresh->length;
    while (added > 0) {
        struct row *place = rows_at(sums, old + added - 1);
        bool old_is_later = old > 0 && rows_at(sums, old - 1)->key > rows_at(fresh, added - 1)->key;
        memcpy(place, old_is_later ? rows_at(sums, --old) : rows_at(fresh, --added),
               row_size(sums->events));
    }
    rows_free(fresh);
    return room;
}

/* A process may have more threads and names later, so here all are split and divided. */
static bool add_snapshot(struct snapshot *totals, const struct snapshot *snapshot)
{
    struct adder processes = adder_of(&totals->processes, totals->gap);
    struct adder threads = adder_of(&totals->threads, totals->gap);
    struct adder parts = adder_of(&totals->parts, totals->gap);
    struct adder cpus = adder_of(&totals->cpus, 0);
    bool room = true;
    for (size_t i = 0; room && i < snapshot->processes.length; i++) {
        const struct row *row = rows_at(&snapshot->processes, i);
        struct row *sum = add_row(&processes, row, row->key);
        room = sum && (row->split || add_row(&threads, row, row->key)) &&
               (row->divided || add_row(&parts, row, task_part_key(row->entity)));
        if (room)
            sum->split = sum->divided = true;
    }
    room = room && add_rows(&threads, &snapshot->threads) && add_rows(&parts, &snapshot->parts) &&
           add_rows(&cpus, &snapshot->cpus);
    struct adder *adders[] = {&processes, &threads, &parts, &cpus};
    for (size_t i = 0; i < COUNT_OF(adders); i++)
        room &= adder_finish(adders[i]);
    return room;
}

/* A thread that did not run in its process's last interval has ended with it all the same. */
static void note_exits(struct snapshot *totals, const struct snapshot *snapshot)
{
    bool any = snapshot->departed.length > 0;
    for (size_t i = 0; i < snapshot->departed.length; i++) {
        struct row *row = rows_find(&totals->processes, rows_at(&snapshot->departed, i)->key);
        if (row)
            row->exited = true;
    }
    for (size_t i = 0; !any && i < snapshot->processes.length; i++)
        any = rows_at(&snapshot->processes, i)->exited;
    for (size_t i = 0; any && i < totals->threads.length; i++) {
        struct row *thread = rows_at(&totals->threads, i);
        const struct row *process =
            thread->exited ? NULL : rows_find(&totals->processes, task_process(thread->entity)->id);
        thread->exited |= process && process->exited;
    }
}

static void mark_living_partial(struct snapshot *totals)
{
    const struct rows *lists[] = {&totals->processes, &totals->threads, &totals->parts};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->length; i++)
            if (!rows_at(lists[list], i)->exited)
                counts_mark_partial(rows_at(lists[list], i)->counts, totals->events);
}

struct snapshot *totals_new(const struct run *run)
{
    struct snapshot *totals = snapshot_new(run->event_count);
    if (totals)
        run_zero_counts(run, totals->total);
    return totals;
}

bool totals_add(struct snapshot *totals, const struct snapshot *snapshot)
{
    /* The counts of a dropped snapshot are gone. */
    int64_t gap = snapshot->lost.snapshots > 0 ? snapshot->time : snapshot->gap;
    if (gap)
        mark_living_partial(totals);
    totals->gap = MAX(totals->gap, gap);
    bool room = add_snapshot(totals, snapshot);
    note_exits(totals, snapshot);
    room = room && prune_totals(totals);
    counts_add(totals->total, snapshot->total, totals->events);
    losses_add(&totals->lost, &snapshot->lost);
    if (snapshot->lost.snapshots > 0) {
        counts_mark_partial(totals->total, totals->events);
        rows_mark_partial(&totals->cpus);
    }
    totals->time = snapshot->time;
    totals->duration += snapshot->duration;
    /* The same threads lack counters tick after tick, so the worst interval stands for all. */
    size_t without = MAX(totals->census.without_counters, snapshot->census.without_counters);
    totals->lost.tasks +=
        without - totals->census.without_counters - snapshot->census.without_counters;
    totals->census = (struct process_counts){snapshot->census.processes, without};
    totals->cost =
        (struct own_cost){totals->cost.cpu_time + snapshot->cost.cpu_time, snapshot->cost.rss};
    return room;
}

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

/* A sample has one row for a key, so a row that it adds need not be found again. */
static struct row *add_row(struct adder *adder, const struct row *row, uint64_t key)
{
    size_t events = adder->sums->events;
    struct row *sum = rows_find(adder->sums, key);
    if (sum) {
        struct cpu_mask cpus = sum->cpus;
        task_release(sum->task);
        *sum = *row;
        sum->cpus = cpus;
        task_retain(sum->task);
        row_add(sum, row, events);
    } else if (!(sum = rows_add_copy(&adder->fresh, row))) {
        return NULL;
    } else if (adder->gap && row->task->start_time <= adder->gap) {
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
 * Merges the new rows in from the end, where most of them belong. Sorting all for each sample would
 * take the time of all tasks that ever ran.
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
static bool add_sample(struct sample *totals, const struct sample *sample)
{
    struct adder processes = adder_of(&totals->processes, totals->gap);
    struct adder threads = adder_of(&totals->threads, totals->gap);
    struct adder parts = adder_of(&totals->parts, totals->gap);
    struct adder cpus = adder_of(&totals->cpus, 0);
    bool room = true;
    for (size_t i = 0; room && i < sample->processes.length; i++) {
        const struct row *row = rows_at(&sample->processes, i);
        struct row *sum = add_row(&processes, row, row->key);
        room = sum && (row->split || add_row(&threads, row, row->key)) &&
               (row->divided || add_row(&parts, row, task_part_key(row->task)));
        if (room)
            sum->split = sum->divided = true;
    }
    room = room && add_rows(&threads, &sample->threads) && add_rows(&parts, &sample->parts) &&
           add_rows(&cpus, &sample->cpus);
    struct adder *adders[] = {&processes, &threads, &parts, &cpus};
    for (size_t i = 0; i < COUNT_OF(adders); i++)
        room &= adder_finish(adders[i]);
    return room;
}

/* A thread that did not run in its process's last interval has ended with it all the same. */
static void note_exits(struct sample *totals, const struct sample *sample)
{
    bool any = sample->departed.length > 0;
    for (size_t i = 0; i < sample->departed.length; i++) {
        struct row *row = rows_find(&totals->processes, rows_at(&sample->departed, i)->key);
        if (row)
            row->exited = true;
    }
    for (size_t i = 0; !any && i < sample->processes.length; i++)
        any = rows_at(&sample->processes, i)->exited;
    for (size_t i = 0; any && i < totals->threads.length; i++) {
        struct row *thread = rows_at(&totals->threads, i);
        const struct row *process =
            thread->exited ? NULL : rows_find(&totals->processes, task_process(thread->task)->id);
        thread->exited |= process && process->exited;
    }
}

static void mark_living_partial(struct sample *totals)
{
    const struct rows *lists[] = {&totals->processes, &totals->threads, &totals->parts};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->length; i++)
            if (!rows_at(lists[list], i)->exited)
                counts_mark_partial(rows_at(lists[list], i)->counts, totals->events);
}

struct sample *totals_new(const struct run *run)
{
    struct sample *totals = sample_new(run->event_count);
    if (totals)
        run_zero_counts(run, totals->total);
    return totals;
}

bool totals_add(struct sample *totals, const struct sample *sample)
{
    /* The counts of a dropped sample are gone. */
    int64_t gap = sample->lost.samples > 0 ? sample->time : sample->gap;
    if (gap)
        mark_living_partial(totals);
    totals->gap = MAX(totals->gap, gap);
    bool room = add_sample(totals, sample);
    note_exits(totals, sample);
    room = room && prune_totals(totals);
    counts_add(totals->total, sample->total, totals->events);
    losses_add(&totals->lost, &sample->lost);
    if (sample->lost.samples > 0) {
        counts_mark_partial(totals->total, totals->events);
        rows_mark_partial(&totals->cpus);
    }
    totals->time = sample->time;
    totals->duration += sample->duration;
    /* The same threads lack counters tick after tick, so the worst interval stands for all. */
    size_t without = MAX(totals->census.without_counters, sample->census.without_counters);
    totals->lost.tasks +=
        without - totals->census.without_counters - sample->census.without_counters;
    totals->census = (struct census){sample->census.processes, without};
    totals->cost = (struct cost){totals->cost.cpu_time + sample->cost.cpu_time, sample->cost.rss};
    return room;
}

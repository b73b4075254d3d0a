#include "model/query.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "model/group_sums.h"
#include "model/process_tree.h"

#include "util/array.h"

/* The rows that may be listed, on their way into the result. */
struct gathering {
    struct result *result;
    const struct query *query;
    struct count sums[EVENTS_MAX]; /* of those that ran */
    bool kept;                     /* the query's `keep` is among them */
    bool room;
};

struct entry *result_add(struct result *result, const struct row *row, bool idle)
{
    struct entry *entries =
        array_reserve(result->entries, &result->capacity, result->length + 1, sizeof *entries);
    if (!entries)
        return NULL;
    result->entries = entries;
    entries[result->length] = (struct entry){.row = row, .idle = idle};
    return &entries[result->length++];
}

static void offer(struct gathering *gathering, const struct row *row, bool idle)
{
    const struct query *query = gathering->query;
    struct result *result = gathering->result;
    bool keep = query->keep && row->entity->id == query->keep->id;
    if (!target_has(&query->within, row) || (idle && !(query->idle || row->named || keep)))
        return;
    if (!idle)
        counts_add(gathering->sums, row->counts, result->snapshot->events);
    result->ran += !idle;
    gathering->kept |= keep;
    gathering->room &= result_add(result, row, idle) != NULL;
}

/* The first `busy` of the rows ran. */
static void offer_rows(struct gathering *gathering, const struct rows *rows, size_t busy)
{
    for (size_t i = 0; i < rows->length; i++)
        offer(gathering, rows_at(rows, i), i >= busy);
}

static void offer_groups(struct gathering *gathering)
{
    struct result *result = gathering->result;
    struct group_sums groups = {result->grouping, .rows.events = result->snapshot->events};
    gathering->room &= group_sums_add(&groups, result->snapshot, NULL);
    const struct rows *dropped = result->totals ? &result->totals->dropped[result->grouping] : NULL;
    for (size_t i = 0; dropped && i < dropped->length; i++)
        group_sums_add_row(&groups, rows_at(dropped, i));
    size_t busy = groups.rows.length;
    /* The idle snapshot has all idle processes if they were asked for, and else those of -p. */
    gathering->room &= !result->idle || group_sums_add(&groups, result->idle, result->snapshot);
    group_sums_finish(&groups);
    if (result->totals)
        totals_mark_groups(result->totals, result->grouping, &groups.rows);
    result->groups = groups.rows;
    offer_rows(gathering, &result->groups, busy);
}

/* Each process of a sum, with only the work that it did as a member. */
static void offer_members(struct gathering *gathering)
{
    const struct target *sum = &gathering->query->within;
    const struct snapshot *snapshot = gathering->result->snapshot;
    struct rows *members = &gathering->result->groups;
    struct row *member = NULL;
    size_t cursor = 0;
    for (const struct row *part; (part = grouping_next_row(sum->grouping, snapshot, &cursor));) {
        const struct row *process =
            target_has(sum, part) ? rows_find(&snapshot->processes, part->entity->id) : NULL;
        if (!process)
            continue;
        if (!member || member->key != process->key)
            member = rows_add(members, part->entity);
        if (!member) {
            gathering->room = false;
            return;
        }
        member->memory = process->memory;
        member->exited = process->exited;
        row_add(member, part, snapshot->events);
    }
    offer_rows(gathering, members, members->length);
}

static void offer_tasks(struct gathering *gathering)
{
    const struct result *result = gathering->result;
    size_t cursor = 0;
    if (grouping_is_sums(gathering->query->within.grouping))
        offer_members(gathering);
    else
        for (const struct row *row;
             (row = grouping_next_row(result->grouping, result->snapshot, &cursor));)
            offer(gathering, row, false);
    cursor = 0;
    for (const struct row *row;
         result->idle && (row = grouping_next_row(result->grouping, result->idle, &cursor));)
        if (!snapshot_find(result->snapshot, row->entity->id, result->grouping == GROUP_THREAD))
            offer(gathering, row, true);
}

/* A task that ran outside of what is listed must not show as idle. */
static void offer_kept(struct gathering *gathering, const struct run *run)
{
    struct result *result = gathering->result;
    struct entity *keep = gathering->query->keep;
    bool is_task = grouping_is_tasks(result->grouping);
    if (!keep || gathering->kept ||
        (is_task && snapshot_find(result->snapshot, keep->id, result->grouping == GROUP_THREAD)))
        return;
    struct row *row = rows_add(&result->kept, keep);
    gathering->room &= row != NULL;
    if (!row)
        return;
    row->processes = is_task;
    snapshot_zero_counts(result->snapshot, run, keep, row->counts);
    offer(gathering, row, true);
}

static void reconcile(struct result *result, const struct count *whole, const struct count *sums)
{
    result->shows_unattributed = false;
    for (size_t i = 0; i < result->snapshot->events; i++) {
        /* Threads and their process are read at different moments, so theirs can be the larger. */
        struct count total = whole[i];
        if (quality_known(total.quality))
            total.value = MAX(total.value, sums[i].value);
        result->total[i] = total;
        result->unattributed[i] =
            (struct count){total.value - MIN(total.value, sums[i].value), total.quality};
        result->shows_unattributed |= result->unattributed[i].value > 0;
    }
}

bool result_lacks_subtree(const struct result *result, const struct entity *process)
{
    return snapshot_lacks_subtree(result->snapshot, process) ||
           (result->totals && result->totals->pruned);
}

void result_sum(const struct result *result, const struct target *target, const struct run *run,
                struct target_counts *sum)
{
    target_sum(target, run, result->snapshot, sum);
    if (!result->totals || !target->entity)
        return;
    const struct row *dropped =
        rows_find(&result->totals->dropped[target->grouping], target->entity->id);
    if (dropped)
        target_counts_add(sum, dropped, run);
    if (target->subtree && result->totals->pruned)
        counts_mark_partial(sum->counts, run->event_count);
}

static bool gather(struct result *result, const struct model *model, const struct query *query)
{
    /* A task without a row in the totals may have had all its work in an earlier gap. */
    bool unsure = query->totals && result->snapshot->gap && model->idle;
    result->idle = unsure ? snapshot_copy(model->idle) : snapshot_retain(model->idle);
    if (unsure && result->idle)
        snapshot_mark_gap(result->idle);
    struct gathering gathering = {result, query, .room = !unsure || result->idle};
    if (query->grouping == GROUP_CPU)
        offer_rows(&gathering, &result->snapshot->cpus, result->snapshot->cpus.length);
    else if (grouping_is_sums(query->grouping))
        offer_groups(&gathering);
    else
        offer_tasks(&gathering);
    offer_kept(&gathering, model->run);
    struct target_counts whole;
    result_sum(result, &query->within, model->run, &whole);
    reconcile(result, whole.counts, gathering.sums);
    /* The rows of a CPU's processes have their work on other CPUs too. */
    result->shows_unattributed &= query->within.grouping != GROUP_CPU;
    return gathering.room;
}

static void apply_filter(struct result *result, const char *filter)
{
    size_t kept = 0;
    for (size_t i = 0; i < result->length; i++)
        if (filter_matches(filter, result->entries[i].row->entity))
            result->entries[kept++] = result->entries[i];
    result->length = kept;
}

/* Whatever the direction, rows that say little come after those that say more. */
enum { TIER_KNOWN, TIER_BARELY_RAN, TIER_UNKNOWN };

static int tier_of(const struct order *order, const struct entry *entry, int64_t duration)
{
    if (!entry->key.text && !quality_known(entry->key.value.quality))
        return TIER_UNKNOWN;
    double time = (double)entry->row->counts[EVENT_TASK_CLOCK].value;
    return 100 * time / (double)MAX(duration, 1) < order->min_cpu ? TIER_BARELY_RAN : TIER_KNOWN;
}

static int compare(const void *left, const void *right, void *argument)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->tier != b->tier)
        return COMPARE(a->tier, b->tier);
    int order = a->key.text ? strcasecmp(a->key.text, b->key.text)
                            : COMPARE(a->key.value.number, b->key.value.number);
    if (order != 0)
        return *(const bool *)argument ? order : -order;
    order = COMPARE(b->row->counts[EVENT_TASK_CLOCK].value, a->row->counts[EVENT_TASK_CLOCK].value);
    return order != 0 ? order : COMPARE(a->row->entity->id, b->row->entity->id);
}

static void sort(struct result *result, const struct order *order)
{
    int64_t duration = result->snapshot->duration;
    for (struct entry *entry = result->entries; entry < result->entries + result->length; entry++) {
        entry->key = order->key(order->context, entry->row, result->grouping, duration);
        entry->tier = tier_of(order, entry, duration);
    }
    bool ascending = order->ascending;
    qsort_r(result->entries, result->length, sizeof *result->entries, compare, &ascending);
}

static void clear(struct result *result, size_t events)
{
    struct rows *lists[] = {&result->kept, &result->groups, &result->tree};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        rows_free(lists[i]);
        lists[i]->events = events;
    }
    snapshot_release(result->idle);
    result->idle = NULL;
    result->length = result->ran = 0;
}

bool query_run(const struct model *model, const struct query *query, struct result *result)
{
    clear(result, model->run->event_count);
    result->grouping = query->grouping;
    result->totals = query->totals && model->ring.length ? model->totals : NULL;
    result->snapshot = result->totals ? result->totals->sum : ring_at(&model->ring, 0);
    if (!result->snapshot)
        return true;
    if (!gather(result, model, query) || (query->tree && !tree_sum(result, query, model->run)))
        return false;
    if (!query->tree && !filter_is_empty(query->filter))
        apply_filter(result, query->filter);
    if (result->length > 0)
        sort(result, &query->order);
    if (query->tree && !tree_arrange(result, query->folded))
        return false;

    bool full = query->limit && result->length >= query->limit;
    if (full)
        result->length = query->limit;
    result->shows_unattributed &= !full && filter_is_empty(query->filter);
    return true;
}

void result_free(struct result *result)
{
    clear(result, 0);
    free(result->entries);
    *result = (struct result){0};
}

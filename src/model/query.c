#include "model/query.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "model/function_rows.h"
#include "model/group_sums.h"
#include "model/process_tree.h"

#include "util/array.h"

/* The state of a query while it selects its rows. */
struct selection {
    struct result *result;
    const struct query *query;
    struct count sums[EVENTS_MAX]; /* of the selected rows that ran */
    bool kept;                     /* the query's `keep` has been selected */
};

static void select_row(struct selection *selection, const struct row *row, bool idle)
{
    const struct query *query = selection->query;
    struct result *result = selection->result;
    bool keep = query->keep && row->entity->id == query->keep->id;
    if (!target_has(&query->within, row) || (idle && !(query->idle || row->named || keep)))
        return;
    if (!idle)
        counts_add(selection->sums, row->counts, result->snapshot->events);
    result->ran += !idle;
    selection->kept |= keep;
    result_add(result, row, idle);
}

/* The first `busy` rows ran, and the others were idle. */
static void select_rows(struct selection *selection, const struct rows *rows, size_t busy)
{
    for (size_t i = 0; i < rows->length; i++)
        select_row(selection, rows_at(rows, i), i >= busy);
}

static void select_groups(struct selection *selection)
{
    struct result *result = selection->result;
    struct group_sums groups = {result->grouping, .rows.events = result->snapshot->events};
    group_sums_add(&groups, result->snapshot, NULL);
    const struct rows *dropped = result->totals ? &result->totals->dropped[result->grouping] : NULL;
    for (size_t i = 0; dropped && i < dropped->length; i++)
        group_sums_add_row(&groups, rows_at(dropped, i));
    size_t busy = groups.rows.length;
    /*
     * The idle snapshot has all idle processes if they were asked for, and else only those of -p.
     */
    if (result->idle)
        group_sums_add(&groups, result->idle, result->snapshot);
    group_sums_finish(&groups);
    if (result->totals)
        totals_mark_groups(result->totals, result->grouping, &groups.rows);
    result->groups = groups.rows;
    select_rows(selection, &result->groups, busy);
}

/* Lists each process of a group, with only the work that it did while it was a member. */
static void select_members(struct selection *selection)
{
    const struct target *sum = &selection->query->within;
    const struct snapshot *snapshot = selection->result->snapshot;
    struct rows *members = &selection->result->groups;
    struct row *member = NULL;
    size_t cursor = 0;
    for (const struct row *part;
         (part = snapshot_next_row(snapshot, sum->grouping, &cursor, NULL));) {
        const struct row *process =
            target_has(sum, part) ? rows_find(&snapshot->processes, part->entity->id) : NULL;
        if (!process)
            continue;
        if (!member || member->key != process->key)
            member = rows_add(members, part->entity);

        member->memory = process->memory;
        member->exited = process->exited;
        row_add(member, part, snapshot->events);
    }
    select_rows(selection, members, members->length);
}

static void select_tasks(struct selection *selection)
{
    const struct result *result = selection->result;
    size_t cursor = 0;
    if (grouping_is_sums(selection->query->within.grouping))
        select_members(selection);
    else
        for (const struct row *row;
             (row = snapshot_next_row(result->snapshot, result->grouping, &cursor, NULL));)
            select_row(selection, row, false);
    cursor = 0;
    for (const struct row *row;
         result->idle && (row = snapshot_next_row(result->idle, result->grouping, &cursor, NULL));)
        if (!snapshot_find(result->snapshot, row->entity->id, result->grouping == GROUP_THREAD,
                           NULL))
            select_row(selection, row, true);
}

/* Lists `keep` as idle, unless it is a task that ran outside of what the query lists. */
static void select_kept(struct selection *selection, const struct run *run)
{
    struct result *result = selection->result;
    struct entity *keep = selection->query->keep;
    bool is_task = grouping_is_tasks(result->grouping);
    if (!keep || selection->kept ||
        (is_task &&
         snapshot_find(result->snapshot, keep->id, result->grouping == GROUP_THREAD, NULL)))
        return;
    struct row *row = rows_add(&result->kept, keep);

    row->processes = is_task;
    snapshot_zero_counts(result->snapshot, run, keep, row->counts);
    select_row(selection, row, true);
}

static void compute_unattributed(struct result *result, const struct count *whole,
                                 const struct count *sums)
{
    result->shows_unattributed = false;
    for (size_t i = 0; i < result->snapshot->events; i++) {
        /*
         * Threads and their process are read at different moments, so the threads can sum to more.
         */
        struct count total = whole[i];
        if (quality_known(total.quality))
            total.value = MAX(total.value, sums[i].value);
        result->total[i] = total;
        /* What estimates leave of an exact total is mostly their error, and earns no line. */
        unsigned error =
            quality_known(total.quality) ? sums[i].quality & ~total.quality & QUALITY_SCALED : 0;
        result->unattributed[i] =
            (struct count){total.value - MIN(total.value, sums[i].value), total.quality | error};
        result->shows_unattributed |= result->unattributed[i].value > 0 && !error;
    }
}

static void sum_interrupts(struct result *result, const struct target *within)
{
    const struct rows *rows = &result->snapshot->interrupts;
    memset(result->interrupts, 0, rows->events * sizeof *result->interrupts);
    for (size_t i = 0; i < rows->length; i++) {
        const struct row *row = rows_at(rows, i);
        if (within->entity && (within->grouping != GROUP_CPU || within->entity->id != row->key))
            continue;
        counts_add(result->interrupts, row->counts, rows->events);
        result->has_interrupts = true;
    }
}

static void select_all(struct result *result, const struct model *model, const struct query *query)
{
    /* A task without a row in the totals may have had all its work in an earlier gap. */
    bool unsure = query->totals && result->snapshot->gap && model->idle;
    result->idle = unsure ? snapshot_copy(model->idle) : snapshot_retain(model->idle);
    if (unsure)
        snapshot_mark_gap(result->idle);
    struct selection selection = {result, query, .kept = false};
    if (query->grouping == GROUP_CPU)
        select_rows(&selection, &result->snapshot->cpus, result->snapshot->cpus.length);
    else if (grouping_is_sums(query->grouping))
        select_groups(&selection);
    else
        select_tasks(&selection);
    select_kept(&selection, model->run);
    struct target_counts whole;
    result_sum(result, &query->within, model->run, &whole);
    compute_unattributed(result, whole.counts, selection.sums);
    sum_interrupts(result, &query->within);
    /* The rows of a CPU's processes include their work on other CPUs. */
    result->shows_unattributed &= query->within.grouping != GROUP_CPU;
}

static void select_profile(struct result *result, const struct model *model,
                           const struct query *query)
{
    const struct target *within = &query->within;
    size_t length = result->totals ? 1 : MIN(MAX(query->intervals, (size_t)1), model->ring.length);
    result->profile = result->totals ? profile_select(result->snapshot->profile, within)
                                     : profile_select_intervals(&model->ring, 0, length, within);
    for (size_t age = 0; result->profile && age < length; age++)
        count_add(&result->counted,
                  profile_counted(result->profile, within, model->run,
                                  age ? ring_at(&model->ring, age) : result->snapshot));
    if (query->history)
        function_history_make(&result->history, &model->ring, within,
                              result->profile ? result->profile->info.event : NULL);
    struct profile *own = result->snapshot->profile;
    if (!result->profile && query->any_profile && own && !(own->info.flags & PROFILE_FAILED))
        result->profile = profile_retain(own);
}

/* The result's total keeps the counts of the run, which no function has a part of. */
static void select_functions(struct result *result, const struct model *model,
                             const struct query *query)
{
    struct rows *rows = &result->groups;
    struct entity *keep = query->keep;
    select_profile(result, model, query);
    rows->events = FUNCTION_COUNTS;
    if (result->profile)
        function_rows_add_all(rows, result->profile);
    result->ran = rows->length;
    for (size_t i = 0; keep && i < rows->length; i++)
        keep = rows_at(rows, i)->key == keep->id ? NULL : keep;
    if (keep && keep->kind == ENTITY_FUNCTION)
        function_rows_add(rows, keep, result->profile, (struct function_sums){0});
    for (size_t i = 0; i < rows->length; i++)
        result_add(result, rows_at(rows, i), i >= result->ran);

    struct target_counts whole;
    result_sum(result, &query->within, model->run, &whole);
    memcpy(result->total, whole.counts, result->snapshot->events * sizeof whole.counts[0]);
    result->shows_unattributed = false;
}

static void apply_filter(struct result *result, const struct matcher *matcher)
{
    size_t kept = 0;
    for (size_t i = 0; i < result->length; i++)
        if (matcher_test(matcher, result->entries[i].row))
            result->entries[kept++] = result->entries[i];
    result->length = kept;
}

/* In either direction, rows with a reliable sort key come first, and unknown ones last. */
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
    if (order == 0 && a->row->entity->kind == ENTITY_FUNCTION)
        order = COMPARE(b->row->counts[FUNCTION_TOTAL_WEIGHT].value,
                        a->row->counts[FUNCTION_TOTAL_WEIGHT].value);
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

void query_run(const struct model *model, const struct query *query, struct result *result)
{
    result_clear(result, model->run->event_count);
    result->grouping = query->grouping;
    result->has_interrupts = result->shows_interrupts = false;
    result->totals = query->totals && model->ring.length ? model->totals : NULL;
    result->snapshot = result->totals ? result->totals->sum : ring_at(&model->ring, 0);
    if (!result->snapshot)
        return;
    bool functions = grouping_is_functions(query->grouping);
    bool tree = query->tree && !functions;
    (functions ? select_functions : select_all)(result, model, query);
    struct matcher *matcher =
        matcher_new(&query->filter, query->grouping, result->snapshot->duration);
    if (tree)
        process_tree_sum(result, query->within.entity, matcher, model->run);
    else
        apply_filter(result, matcher);
    matcher_free(matcher);
    if (result->length > 0)
        sort(result, &query->order);
    if (tree)
        process_tree_arrange(result, query->folded);

    bool full = query->limit && result->length >= query->limit;
    if (full)
        result->length = query->limit;
    result->shows_unattributed &= !full && filter_is_empty(query->filter.text);
    result->shows_interrupts = result->has_interrupts && filter_is_empty(query->filter.text);
}

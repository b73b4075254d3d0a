#include "analysis/slowdown_list.h"

#include <stdlib.h>

#include "model/history_cursor.h"
#include "util/alloc.h"

static void release(struct slowdown_entry *entry)
{
    function_gains_free(&entry->gains);
    new_processes_free(&entry->started);
    free(entry->quota.cgroup);
    for (size_t i = 0; i < entry->suspect_count; i++)
        entity_release(entry->suspects[i].target.entity);
}

static int64_t length_of(const struct slowdown_entry *entry)
{
    return entry->end - entry->start;
}

static void extend_to(struct slowdown_entry *entry, int64_t end)
{
    entry->lost *= (double)(end - entry->start) / (double)MAX(length_of(entry), 1);
    entry->end = end;
}

/* Times and durations come from different clocks, so neighbouring intervals can overlap slightly.
 */
static bool is_same_slowdown(const struct slowdown_entry *a, const struct slowdown_entry *b)
{
    return a->victim == b->victim &&
           MIN(a->end, b->end) - MAX(a->start, b->start) > MIN(a->interval, b->interval) / 2;
}

/* The entry to overwrite: an earlier sighting of this slowdown, a free entry, or the mildest. */
static struct slowdown_entry *place_for(struct slowdown_list *list,
                                        const struct slowdown_entry *entry)
{
    if (!list->items)
        list->items = xcalloc(SLOWDOWNS_MAX, sizeof *list->items);
    struct slowdown_entry *mildest = list->items;
    for (struct slowdown_entry *known = list->items; known < list->items + list->length; known++) {
        if (is_same_slowdown(known, entry))
            return known;
        mildest = known->lost < mildest->lost ? known : mildest;
    }
    list->more |= list->length == SLOWDOWNS_MAX;
    return list->length == SLOWDOWNS_MAX ? mildest : &list->items[list->length++];
}

/* `ring` is the one that was searched, which may end before the snapshot numbered `newest`. */
static void keep(struct slowdown_list *list, const struct target *victim,
                 const struct target *program, const struct ring *ring, uint64_t newest)
{
    const struct suspect_search *search = &list->search;
    const struct slowdown *slowdown = &search->slowdown;
    const struct snapshot *onset = ring_at(ring, slowdown->points[slowdown->onset].age);
    size_t end_age = slowdown->points[slowdown->end].age;
    struct slowdown_entry entry = {
        victim,
        program,
        slowdown->kind,
        .start = onset->time - onset->duration,
        .end = ring_at(ring, end_age)->time,
        .interval = onset->duration,
        .without_onset = slowdown->without_onset,
        .ongoing = ring->newest - end_age + 1 >= newest,
        .lost = slowdown_lost_time(slowdown),
        .judged = slowdown->judged,
        .cpu = slowdown_cpu(slowdown),
        .wait = slowdown_wait(slowdown),
        .running = slowdown->kind == SLOWDOWN_IPC ? slowdown->judged : slowdown_running(slowdown),
        .cause = search->cause,
        .suspect_count = search->length};
    struct slowdown_entry *place = place_for(list, &entry);
    /* A long episode outlasts the history in which its onset could be seen. */
    if (entry.without_onset && place->victim == victim && place->cause.kind == entry.cause.kind &&
        place->start <= entry.start && entry.start < place->end) {
        extend_to(place, MAX(place->end, entry.end));
        place->ongoing = entry.ongoing;
        return;
    }
    bool is_same = is_same_slowdown(place, &entry);
    if (place->victim &&
        (is_same ? length_of(place) >= length_of(&entry) : place->lost >= entry.lost))
        return;
    release(place);
    *place = entry;
    const struct quota *quota = suspect_search_quota(search, victim, ring);
    if (quota)
        place->quota = (struct quota){xstrdup(quota->cgroup), quota->limit, quota->period};
    function_gains_of_slowdown(&place->gains, slowdown, victim, ring);
    if (!entry.without_onset)
        place->started = new_processes_find(slowdown, victim, ring);
    for (size_t i = 0; i < search->length; i++) {
        place->suspects[i] = search->suspects[i];
        entity_retain(place->suspects[i].target.entity);
    }
}

/*
 * Once its onset has left the history, a slowdown is not found again. It goes on for as long as the
 * figure is nearer to the slowdown's mean than to the usual one, but for single intervals.
 */
static void follow_ongoing(struct slowdown_entry *entry, const struct target_points *points,
                           const struct ring *ring)
{
    const struct point_list *list = slowdown_points_of(entry->kind, points);
    double middle = entry->judged.usual.number + rise_of(entry->judged) / 2;
    size_t end_age = ring_age(ring, ring_find_time(ring, entry->end));
    for (const struct point *point = list->points; point < list->points + list->length; point++)
        if (point->age < end_age && point->age + 2 >= end_age && !entry->without_onset &&
            (double)(point->start - ring_at(ring, end_age)->time) <= 2 * point->weight &&
            slowdown_figure(entry->kind, point) < middle)
            end_age = point->age;
    extend_to(entry, MAX(entry->end, ring_at(ring, end_age)->time));
    entry->ongoing = end_age <= 1;
}

/* A search finds only the latest slowdown, so each next one looks at the history before that. */
void slowdown_list_search(struct slowdown_list *list, const struct target *victim,
                          const struct target *program, const struct model *model)
{
    enum { STEP_BACK = 100 };
    const struct slowdown *slowdown = &list->search.slowdown;
    struct target_points *points = target_points_new(victim, model);
    struct history_cursor cursor = {0};
    list->enough_data |=
        MAX(points->ipc.length, points->lost_time.length) >= SLOWDOWN_INTERVALS_MIN;
    for (size_t age = 0; age < model->ring.length;) {
        history_cursor_hold(&cursor, model, model->ring.newest - age);
        suspect_search_run_on(&list->search, points, victim, &cursor.model);
        if (slowdown->found)
            keep(list, victim, program, &cursor.model.ring, model->ring.newest);
        age += slowdown->found ? slowdown->points[slowdown->onset].age + 1 : STEP_BACK;
    }
    for (size_t i = 0; ring_oldest(&model->ring) > 1 && i < list->length; i++)
        if (list->items[i].victim == victim && list->items[i].ongoing)
            follow_ongoing(&list->items[i], points, &model->ring);
    history_cursor_free(&cursor);
    free(points);
    suspect_search_clear(&list->search);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct slowdown_entry *)a)->start,
                   ((const struct slowdown_entry *)b)->start);
}

void slowdown_list_sort(struct slowdown_list *list)
{
    if (list->length > 0)
        qsort(list->items, list->length, sizeof list->items[0], by_start);
}

void slowdown_list_free(struct slowdown_list *list)
{
    for (size_t i = 0; i < list->length; i++)
        release(&list->items[i]);
    free(list->items);
}

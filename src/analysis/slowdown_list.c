#include "analysis/slowdown_list.h"

#include <stdlib.h>

#include "model/history_cursor.h"
#include "util/alloc.h"

static void release(struct slowdown_entry *entry)
{
    function_gains_free(&entry->gains);
    free(entry->quota.cgroup);
    for (size_t i = 0; i < entry->suspect_count; i++)
        entity_release(entry->suspects[i].target.entity);
}

static int64_t length_of(const struct slowdown_entry *entry)
{
    return entry->end - entry->start;
}

/* The entry to overwrite: an earlier sighting of this slowdown, a free entry, or the shortest. */
static struct slowdown_entry *place_for(struct slowdown_list *list,
                                        const struct slowdown_entry *entry)
{
    struct slowdown_entry *shortest = list->items;
    for (struct slowdown_entry *known = list->items; known < list->items + list->length; known++) {
        if (known->victim == entry->victim && known->start < entry->end &&
            entry->start < known->end)
            return known;
        shortest = length_of(known) < length_of(shortest) ? known : shortest;
    }
    list->more |= list->length == SLOWDOWNS_MAX;
    return list->length == SLOWDOWNS_MAX ? shortest : &list->items[list->length++];
}

static void keep(struct slowdown_list *list, const struct target *victim, const struct ring *ring)
{
    const struct suspect_search *search = &list->search;
    const struct slowdown *slowdown = &search->slowdown;
    const struct snapshot *onset = ring_at(ring, slowdown->points[slowdown->onset].age);
    struct slowdown_entry entry = {victim,
                                   slowdown->kind,
                                   onset->time - onset->duration,
                                   ring_at(ring, slowdown->points[slowdown->end].age)->time,
                                   slowdown->without_onset,
                                   slowdown->judged,
                                   slowdown_wait(slowdown),
                                   slowdown->kind == SLOWDOWN_IPC ? slowdown->judged
                                                                  : slowdown_running(slowdown),
                                   search->cause,
                                   .suspect_count = search->length};
    struct slowdown_entry *place = place_for(list, &entry);
    /* A long episode outlasts the history in which its onset could be seen. */
    if (entry.without_onset && place->victim == victim && place->cause.kind == entry.cause.kind &&
        place->start <= entry.start && entry.start < place->end) {
        place->end = MAX(place->end, entry.end);
        return;
    }
    if (place->victim && length_of(place) >= length_of(&entry))
        return;
    release(place);
    *place = entry;
    const struct quota *quota = suspect_search_quota(search, victim, ring);
    if (quota)
        place->quota = (struct quota){xstrdup(quota->cgroup), quota->limit, quota->period};
    function_gains_of_slowdown(&place->gains, slowdown, victim, ring);
    for (size_t i = 0; i < search->length; i++) {
        place->suspects[i] = search->suspects[i];
        entity_retain(place->suspects[i].target.entity);
    }
}

/* A search finds only the latest slowdown, so each next one looks at the history before that. */
void slowdown_list_search(struct slowdown_list *list, const struct target *victim,
                          const struct model *model)
{
    enum { STEP_BACK = 100 };
    const struct slowdown *slowdown = &list->search.slowdown;
    struct target_points *points = target_points_new(victim, model);
    struct history_cursor cursor = {0};
    for (size_t age = 0; age < model->ring.length;) {
        history_cursor_hold(&cursor, model, model->ring.newest - age);
        suspect_search_run_on(&list->search, points, victim, &cursor.model);
        if (slowdown->found)
            keep(list, victim, &cursor.model.ring);
        age += slowdown->found ? slowdown->points[slowdown->onset].age + 1 : STEP_BACK;
    }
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
    qsort(list->items, list->length, sizeof list->items[0], by_start);
}

void slowdown_list_free(struct slowdown_list *list)
{
    for (size_t i = 0; i < list->length; i++)
        release(&list->items[i]);
}

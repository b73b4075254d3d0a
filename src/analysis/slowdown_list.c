#include "analysis/slowdown_list.h"

#include <stdlib.h>

#include "model/history_cursor.h"

static void release(const struct slowdown_entry *fall)
{
    for (size_t i = 0; i < fall->suspect_count; i++)
        entity_release(fall->suspects[i].target.entity);
}

static int64_t length_of(const struct slowdown_entry *fall)
{
    return fall->end - fall->start;
}

/* The place of the same fall as it was seen before, or a free one, or that of the shortest. */
static struct slowdown_entry *place_for(struct slowdown_list *falls,
                                        const struct slowdown_entry *fall)
{
    struct slowdown_entry *shortest = falls->items;
    for (struct slowdown_entry *known = falls->items; known < falls->items + falls->length;
         known++) {
        if (known->victim == fall->victim && known->start < fall->end && fall->start < known->end)
            return known;
        shortest = length_of(known) < length_of(shortest) ? known : shortest;
    }
    falls->more |= falls->length == SLOWDOWNS_MAX;
    return falls->length == SLOWDOWNS_MAX ? shortest : &falls->items[falls->length++];
}

static void keep(struct slowdown_list *falls, const struct target *victim, const struct ring *ring)
{
    const struct suspect_search *search = &falls->search;
    const struct slowdown *slowdown = &search->slowdown;
    const struct snapshot *onset = ring_at(ring, slowdown->points[slowdown->onset].age);
    struct slowdown_entry fall = {victim,
                                  slowdown->kind,
                                  onset->time - onset->duration,
                                  ring_at(ring, slowdown->points[slowdown->end].age)->time,
                                  slowdown->usual,
                                  slowdown->during,
                                  .suspect_count = search->length};
    struct slowdown_entry *place = place_for(falls, &fall);
    if (place->victim && length_of(place) >= length_of(&fall))
        return;
    release(place);
    *place = fall;
    for (size_t i = 0; i < search->length; i++) {
        place->suspects[i] = search->suspects[i];
        entity_retain(place->suspects[i].target.entity);
    }
}

/* An search finds the latest. So each next one is made of the history before that. */
bool slowdown_list_search(struct slowdown_list *falls, const struct target *victim,
                          const struct model *model)
{
    enum { STEP_BACK = 100 };
    const struct slowdown *slowdown = &falls->search.slowdown;
    struct history_cursor moment = {0};
    bool room = true;
    for (size_t age = 0; room && age + SLOWDOWN_INTERVALS_LEAST <= model->ring.length;) {
        history_cursor_hold(&moment, model, model->ring.newest - age);
        room = suspect_search_run(&falls->search, victim, &moment.model);
        if (slowdown->found)
            keep(falls, victim, &moment.model.ring);
        age += slowdown->found ? slowdown->points[slowdown->onset].age + 1 : STEP_BACK;
    }
    history_cursor_free(&moment);
    suspect_search_clear(&falls->search);
    return room;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct slowdown_entry *)a)->start,
                   ((const struct slowdown_entry *)b)->start);
}

void slowdown_list_sort(struct slowdown_list *falls)
{
    qsort(falls->items, falls->length, sizeof falls->items[0], by_start);
}

void slowdown_list_free(struct slowdown_list *falls)
{
    for (size_t i = 0; i < falls->length; i++)
        release(&falls->items[i]);
}

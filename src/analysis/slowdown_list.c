#include "analysis/slowdown_list.h"

#include <stdlib.h>

#include "model/history_cursor.h"

static void release(const struct fall *fall)
{
    for (size_t i = 0; i < fall->suspect_count; i++)
        task_release(fall->suspects[i].subject.task);
}

static int64_t length_of(const struct fall *fall)
{
    return fall->end - fall->start;
}

/* The place of the same fall as it was seen before, or a free one, or that of the shortest. */
static struct fall *place_for(struct falls *falls, const struct fall *fall)
{
    struct fall *shortest = falls->items;
    for (struct fall *known = falls->items; known < falls->items + falls->length; known++) {
        if (known->victim == fall->victim && known->start < fall->end && fall->start < known->end)
            return known;
        shortest = length_of(known) < length_of(shortest) ? known : shortest;
    }
    falls->more |= falls->length == FALLS_MAX;
    return falls->length == FALLS_MAX ? shortest : &falls->items[falls->length++];
}

static void keep(struct falls *falls, const struct subject *victim, const struct ring *ring)
{
    const struct inquiry *inquiry = &falls->inquiry;
    const struct symptom *symptom = &inquiry->symptom;
    const struct sample *onset = ring_at(ring, symptom->points[symptom->onset].age);
    struct fall fall = {victim,
                        symptom->kind,
                        onset->time - onset->duration,
                        ring_at(ring, symptom->points[symptom->end].age)->time,
                        symptom->usual,
                        symptom->during,
                        .suspect_count = inquiry->length};
    struct fall *place = place_for(falls, &fall);
    if (place->victim && length_of(place) >= length_of(&fall))
        return;
    release(place);
    *place = fall;
    for (size_t i = 0; i < inquiry->length; i++) {
        place->suspects[i] = inquiry->suspects[i];
        task_retain(place->suspects[i].subject.task);
    }
}

/* An inquiry finds the latest. So each next one is made of the history before that. */
bool falls_search(struct falls *falls, const struct subject *victim, const struct model *model)
{
    enum { STEP_BACK = 100 };
    const struct symptom *symptom = &falls->inquiry.symptom;
    struct moment moment = {0};
    bool room = true;
    for (size_t age = 0; room && age + SYMPTOM_INTERVALS_LEAST <= model->ring.length;) {
        moment_hold(&moment, model, model->ring.newest - age);
        room = inquiry_run(&falls->inquiry, victim, &moment.model);
        if (symptom->found)
            keep(falls, victim, &moment.model.ring);
        age += symptom->found ? symptom->points[symptom->onset].age + 1 : STEP_BACK;
    }
    moment_free(&moment);
    inquiry_clear(&falls->inquiry);
    return room;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct fall *)a)->start, ((const struct fall *)b)->start);
}

void falls_sort(struct falls *falls)
{
    qsort(falls->items, falls->length, sizeof falls->items[0], by_start);
}

void falls_free(struct falls *falls)
{
    for (size_t i = 0; i < falls->length; i++)
        release(&falls->items[i]);
}

#include "model/history_cursor.h"

#include "model/totals.h"

static void cut_ring(struct moment *moment, const struct model *live)
{
    moment->model.run = live->run;
    moment->model.ring = live->ring;
    moment->model.ring.length -= ring_age(&live->ring, moment->number);
    moment->model.ring.newest = moment->number;
}

bool moment_pause(struct moment *moment, const struct model *live)
{
    moment_free(moment);
    if (live->ring.length == 0)
        return true;
    moment->number = live->ring.newest;
    moment->paused = true;
    cut_ring(moment, live);
    moment->model.idle = sample_retain(live->idle);
    moment->model.totals = sample_copy(live->totals);
    return moment->model.totals != NULL;
}

void moment_hold(struct moment *moment, const struct model *live, uint64_t number)
{
    moment_free(moment);
    if (!number)
        return;
    moment->number = number;
    cut_ring(moment, live);
    moment->model.idle = sample_retain(ring_at(&moment->model.ring, 0)->idle);
}

void moment_go(struct moment *moment, const struct model *live, uint64_t number)
{
    number = MAX(number, ring_oldest(&live->ring));
    moment_hold(moment, live, number < live->ring.newest ? number : 0);
}

bool moment_follow(struct moment *moment, const struct model *live, bool totals)
{
    struct model *model = &moment->model;
    if (moment->number && moment->number < ring_oldest(&live->ring))
        moment_go(moment, live, moment->number);
    if (!moment->number)
        return true;
    cut_ring(moment, live);
    if (!totals || model->totals)
        return true;
    model->totals = totals_new(live->run);
    bool room = model->totals;
    for (size_t age = model->ring.length; room && age > 0; age--)
        room = totals_add(model->totals, ring_at(&model->ring, age - 1));
    return room;
}

void moment_free(struct moment *moment)
{
    sample_release(moment->model.idle);
    sample_release(moment->model.totals);
    *moment = (struct moment){0};
}

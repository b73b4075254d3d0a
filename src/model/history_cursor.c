#include "model/history_cursor.h"

#include "model/totals.h"

static void cut_ring(struct history_cursor *moment, const struct model *live)
{
    moment->model.run = live->run;
    moment->model.ring = live->ring;
    moment->model.ring.length -= ring_age(&live->ring, moment->number);
    moment->model.ring.newest = moment->number;
}

bool history_cursor_pause(struct history_cursor *moment, const struct model *live)
{
    history_cursor_free(moment);
    if (live->ring.length == 0)
        return true;
    moment->number = live->ring.newest;
    moment->paused = true;
    cut_ring(moment, live);
    moment->model.idle = snapshot_retain(live->idle);
    moment->model.totals = totals_copy(live->totals);
    return moment->model.totals != NULL;
}

void history_cursor_hold(struct history_cursor *moment, const struct model *live, uint64_t number)
{
    history_cursor_free(moment);
    if (!number)
        return;
    moment->number = number;
    cut_ring(moment, live);
    moment->model.idle = snapshot_retain(ring_at(&moment->model.ring, 0)->idle);
}

void history_cursor_go(struct history_cursor *moment, const struct model *live, uint64_t number)
{
    number = MAX(number, ring_oldest(&live->ring));
    history_cursor_hold(moment, live, number < live->ring.newest ? number : 0);
}

bool history_cursor_follow(struct history_cursor *moment, const struct model *live, bool totals)
{
    struct model *model = &moment->model;
    if (moment->number && moment->number < ring_oldest(&live->ring))
        history_cursor_go(moment, live, moment->number);
    if (!moment->number)
        return true;
    cut_ring(moment, live);
    if (!totals || model->totals)
        return true;
    model->totals = totals_new(live->run);
    for (size_t age = model->ring.length; age > 0; age--)
        totals_add(model->totals, ring_at(&model->ring, age - 1));
    return true;
}

void history_cursor_free(struct history_cursor *moment)
{
    snapshot_release(moment->model.idle);
    totals_free(moment->model.totals);
    *moment = (struct history_cursor){0};
}

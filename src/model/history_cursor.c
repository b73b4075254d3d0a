#include "model/history_cursor.h"

#include "model/totals.h"

static void cut_ring(struct history_cursor *cursor, const struct model *live)
{
    struct snapshot *shown = cursor->model.ring.shown;
    cursor->model.run = live->run;
    cursor->model.ring = live->ring;
    cursor->model.ring.length -= ring_age(&live->ring, cursor->number);
    cursor->model.ring.newest = cursor->number;
    cursor->model.ring.shown = shown ? shown : snapshot_unpack(ring_at(&cursor->model.ring, 0));
}

void history_cursor_pause(struct history_cursor *cursor, const struct model *live)
{
    history_cursor_free(cursor);
    if (live->ring.length == 0)
        return;
    cursor->number = live->ring.newest;
    cursor->paused = true;
    cut_ring(cursor, live);
    cursor->model.idle = snapshot_retain(live->idle);
    cursor->model.totals = totals_copy(live->totals);
}

void history_cursor_hold(struct history_cursor *cursor, const struct model *live, uint64_t number)
{
    history_cursor_free(cursor);
    if (!number)
        return;
    cursor->number = number;
    cut_ring(cursor, live);
    cursor->model.idle = snapshot_retain(ring_at(&cursor->model.ring, 0)->idle);
}

void history_cursor_go(struct history_cursor *cursor, const struct model *live, uint64_t number)
{
    number = MAX(number, ring_oldest(&live->ring));
    history_cursor_hold(cursor, live, number < live->ring.newest ? number : 0);
}

void history_cursor_follow(struct history_cursor *cursor, const struct model *live, bool totals)
{
    struct model *model = &cursor->model;
    if (cursor->number && cursor->number < ring_oldest(&live->ring))
        history_cursor_go(cursor, live, cursor->number);
    if (!cursor->number)
        return;
    cut_ring(cursor, live);
    if (!totals || model->totals)
        return;
    model->totals = totals_new(live->run);
    if (live->totals)
        model->totals->exited_max = live->totals->exited_max;
    for (size_t age = model->ring.length; age > 0; age--) {
        struct snapshot *snapshot = snapshot_unpack(ring_at(&model->ring, age - 1));
        totals_add(model->totals, snapshot);
        snapshot_release(snapshot);
    }
}

void history_cursor_free(struct history_cursor *cursor)
{
    snapshot_release(cursor->model.ring.shown);
    snapshot_release(cursor->model.idle);
    totals_free(cursor->model.totals);
    *cursor = (struct history_cursor){0};
}

/* The model as it was at one of its snapshots, so that every query also works on the past. */
#pragma once

#include "model/model.h"

/* All zeros is the present, which moves on with each snapshot. */
struct history_cursor {
    uint64_t number;    /* of its newest snapshot, or 0 */
    bool paused;        /* it was the present when it was set, and so has all that the model had */
    struct model model; /* its ring is the live one's, cut short; the rest is its own */
};

/* Stays at the newest snapshot, if there is one. Returns false without memory. */
bool history_cursor_pause(struct history_cursor *moment, const struct model *live);

/* Stays at the snapshot with this number, which must exist; 0 is the present. */
void history_cursor_hold(struct history_cursor *moment, const struct model *live, uint64_t number);

/* Goes to the snapshot with this number, or the nearest. The newest is the present. */
void history_cursor_go(struct history_cursor *moment, const struct model *live, uint64_t number);

/*
 * To be called after each change of `live`. Only a recording's past has idle tasks. Its totals,
 * which are made if `totals` asks for them, begin with the oldest snapshot. Returns false without
 * memory.
 */
bool history_cursor_follow(struct history_cursor *moment, const struct model *live, bool totals);

/* Goes to the present. */
void history_cursor_free(struct history_cursor *moment);

static inline const struct model *history_cursor_model(const struct history_cursor *moment,
                                                       const struct model *live)
{
    return moment->number ? &moment->model : live;
}

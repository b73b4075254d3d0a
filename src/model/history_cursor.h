/*
 * A position in the history. It gives the model as it was then, so every query works on the past.
 */
#pragma once

#include "model/model.h"

/* All zeros is the present, which moves on with each snapshot. */
struct history_cursor {
    uint64_t number; /* the snapshot that the cursor is at, or 0 for the present */
    bool paused;     /* set by history_cursor_pause, which keeps the full totals */
    struct model
        model; /* borrows the live ring, cut short; owns `ring.shown`, `idle` and `totals` */
};

/* Stays at the newest snapshot, if there is one, while the live model moves on. */
void history_cursor_pause(struct history_cursor *cursor, const struct model *live);

/* Stays at the snapshot with this number, which must exist; 0 is the present. */
void history_cursor_hold(struct history_cursor *cursor, const struct model *live, uint64_t number);

/* Goes to the snapshot with this number, or the nearest. The newest is the present. */
void history_cursor_go(struct history_cursor *cursor, const struct model *live, uint64_t number);

/*
 * Call this after each change of `live`. If `totals` is set, it sums the history up to the cursor,
 * from the oldest snapshot that is left. Only the past of a recording has idle tasks.
 */
void history_cursor_follow(struct history_cursor *cursor, const struct model *live, bool totals);

/* Goes to the present. */
void history_cursor_free(struct history_cursor *cursor);

static inline const struct model *history_cursor_model(const struct history_cursor *cursor,
                                                       const struct model *live)
{
    return cursor->number ? &cursor->model : live;
}

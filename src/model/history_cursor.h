/* The model as it was at one of its samples, so that every query also works on the past. */
#pragma once

#include "model/model.h"

/* All zeros is the present, which moves on with each sample. */
struct moment {
    uint64_t number;    /* of its newest sample, or 0 */
    bool paused;        /* it was the present when it was set, and so has all that the model had */
    struct model model; /* its ring is the live one's, cut short; the rest is its own */
};

/* Stays at the newest sample, if there is one. Returns false without memory. */
bool moment_pause(struct moment *moment, const struct model *live);

/* Stays at the sample with this number, which must exist; 0 is the present. */
void moment_hold(struct moment *moment, const struct model *live, uint64_t number);

/* Goes to the sample with this number, or the nearest. The newest is the present. */
void moment_go(struct moment *moment, const struct model *live, uint64_t number);

/*
 * To be called after each change of `live`. Only a recording's past has idle tasks. Its totals,
 * which are made if `totals` asks for them, begin with the oldest sample. Returns false without
 * memory.
 */
bool moment_follow(struct moment *moment, const struct model *live, bool totals);

/* Goes to the present. */
void moment_free(struct moment *moment);

static inline const struct model *moment_model(const struct moment *moment,
                                               const struct model *live)
{
    return moment->number ? &moment->model : live;
}

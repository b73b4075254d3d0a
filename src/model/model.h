/* All that pmctop remembers of a run. */
#pragma once

#include "data/run_info.h"
#include "model/history_ring.h"
#include "model/totals.h"
#include "util/clock.h"

#define HISTORY_DEFAULT (10 * MINUTE)

/* The history gives way to the totals, down to the smaller size. */
enum { HISTORY_BYTES_MAX = 64 << 20, HISTORY_BYTES_MIN = 16 << 20 };

struct model {
    const struct run *run;
    struct ring ring;
    struct snapshot *idle; /* the tasks that did not run in the newest interval, or NULL */
    struct totals *totals; /* since the start; NULL unless asked for */
};

/* Keeps `history` nanoseconds of snapshots, and totals if `totals` is set. */
void model_init(struct model *model, const struct run *run, int64_t history, bool totals);

/* Takes over the snapshot. */
void model_add(struct model *model, struct snapshot *snapshot);

static inline const struct snapshot *model_totals(const struct model *model)
{
    return model->totals ? model->totals->sum : NULL;
}

void model_free(struct model *model);

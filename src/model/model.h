/* All that pmctop remembers of a run. */
#pragma once

#include "data/run_info.h"
#include "model/history_ring.h"
#include "util/clock.h"

#define HISTORY_DEFAULT (10 * MINUTE)
enum { HISTORY_BYTES_MAX = 64 << 20 };

struct model {
    const struct run *run;
    struct ring ring;
    struct sample *idle;   /* the tasks that did not run in the newest interval, or NULL */
    struct sample *totals; /* since the start; NULL unless asked for */
};

/* These return false without memory. */
bool model_init(struct model *model, const struct run *run, int64_t history, bool totals);

/* Takes over the sample. */
bool model_add(struct model *model, struct sample *sample);

void model_free(struct model *model);

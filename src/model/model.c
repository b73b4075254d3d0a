#include "model/model.h"

void model_init(struct model *model, const struct run *run, int64_t history, bool totals)
{
    *model = (struct model){.run = run, .ring = {history, .max_bytes = HISTORY_BYTES_MAX}};
    model->totals = totals ? totals_new(run) : NULL;
}

void model_add(struct model *model, struct snapshot *snapshot)
{
    snapshot_release(model->idle);
    model->idle = snapshot->idle;
    snapshot->idle = NULL;
    if (model->totals) {
        totals_add(model->totals, snapshot);
        /* A pause or a table of groups takes as much again, and pruning leaves holes in the heap.
         */
        size_t for_totals = 3 * totals_bytes(model->totals, snapshot);
        model->ring.max_bytes =
            HISTORY_BYTES_MAX - MIN(for_totals, (size_t)(HISTORY_BYTES_MAX - HISTORY_BYTES_MIN));
    }
    ring_push(&model->ring, snapshot);
}

void model_free(struct model *model)
{
    ring_free(&model->ring);
    snapshot_release(model->idle);
    totals_free(model->totals);
    *model = (struct model){0};
}

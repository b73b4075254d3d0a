/* The sum of all samples since the start, itself in the form of a sample. */
#pragma once

#include "data/snapshot.h"
#include "model/totals_prune.h"

/* Totals of nothing yet. NULL without memory. */
struct sample *totals_new(const struct run *run);

/* Adds `sample` to `totals`, which nothing else may refer to. Returns false without memory. */
bool totals_add(struct sample *totals, const struct sample *sample);

/* The sum of all snapshots since the start, itself in the form of a snapshot. */
#pragma once

#include "data/snapshot.h"
#include "model/totals_prune.h"

/* Totals of nothing yet. NULL without memory. */
struct snapshot *totals_new(const struct run *run);

/* Adds `snapshot` to `totals`, which nothing else may refer to. Returns false without memory. */
bool totals_add(struct snapshot *totals, const struct snapshot *snapshot);

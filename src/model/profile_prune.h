/* Keeps a sum of profiles within bounds, however many tasks and stacks it meets. */
#pragma once

#include "data/profile_builder.h"
#include "data/snapshot.h"

/*
 * Once the builder takes more than `max_bytes`, replaces its profile with a smaller one of the same
 * weight, which has the flag PROFILE_MERGED. The rows of `totals` tell which tasks have exited.
 */
void profile_prune(struct profile_builder *builder, const struct snapshot *totals,
                   size_t max_bytes);

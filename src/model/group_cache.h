/*
 * The sums by command, user or cgroup of the newest snapshots. Without it, following each of many
 * sums through time would take a pass over all processes for each.
 */
#pragma once

#include "data/grouping.h"
#include "model/history_ring.h"

/* All zeros is an empty one. */
struct group_cache {
    size_t length;
    struct rows *sums; /* of each age, sealed */
};

/* Of up to `length` snapshots. Returns false without memory; free it then too. */
bool group_cache_make(struct group_cache *group_cache, const struct ring *ring,
                      enum grouping grouping, size_t length);
void group_cache_free(struct group_cache *group_cache);

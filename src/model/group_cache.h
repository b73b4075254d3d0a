/*
 * The group sums of the newest snapshots, computed once. Without this cache, the history of each
 * group would take its own pass over all processes. It serves printed tables, which can have more
 * groups than the history's cache has series.
 */
#pragma once

#include "data/grouping.h"
#include "model/history_ring.h"

/* All zeros is an empty cache. */
struct group_cache {
    size_t length;
    struct rows *sums; /* indexed by the age of the snapshot, and sealed */
};

/* Sums the newest `length` snapshots, or all if there are fewer. */
void group_cache_make(struct group_cache *cache, const struct ring *ring, enum grouping grouping,
                      size_t length);
void group_cache_free(struct group_cache *cache);

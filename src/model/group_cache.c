#include "model/group_cache.h"

#include <stdlib.h>

#include "model/group_sums.h"
#include "util/alloc.h"
#include "util/macros.h"

void group_cache_make(struct group_cache *cache, const struct ring *ring, enum grouping grouping,
                      size_t length)
{
    *cache = (struct group_cache){.sums = xcalloc(length, sizeof *cache->sums)};

    for (size_t age = 0; age < MIN(length, ring->length); age++) {
        const struct snapshot *snapshot = ring_at(ring, age);
        struct group_sums groups = {.grouping = grouping, .rows.events = snapshot->events};
        group_sums_add(&groups, snapshot, NULL);
        group_sums_finish(&groups);
        rows_seal(&groups.rows);
        cache->sums[cache->length++] = groups.rows;
    }
}

void group_cache_free(struct group_cache *cache)
{
    for (size_t i = 0; i < cache->length; i++)
        rows_free(&cache->sums[i]);
    free(cache->sums);
}

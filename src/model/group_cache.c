#include "model/group_cache.h"

#include <stdlib.h>

#include "model/group_sums.h"
#include "util/alloc.h"
#include "util/macros.h"

bool group_cache_make(struct group_cache *group_cache, const struct ring *ring,
                      enum grouping grouping, size_t length)
{
    *group_cache = (struct group_cache){.sums = xcalloc(length, sizeof *group_cache->sums)};
    bool room = group_cache->sums;
    for (size_t age = 0; room && age < MIN(length, ring->length); age++) {
        const struct snapshot *snapshot = ring_at(ring, age);
        struct group_sums groups = {.grouping = grouping, .rows.events = snapshot->events};
        room = group_sums_add(&groups, snapshot, NULL);
        group_sums_finish(&groups);
        rows_seal(&groups.rows);
        group_cache->sums[group_cache->length++] = groups.rows;
    }
    return room;
}

void group_cache_free(struct group_cache *group_cache)
{
    for (size_t i = 0; i < group_cache->length; i++)
        rows_free(&group_cache->sums[i]);
    free(group_cache->sums);
}

#include "model/group_cache.h"

#include <stdlib.h>

#include "model/group_sums.h"
#include "util/macros.h"

bool digest_make(struct digest *digest, const struct ring *ring, enum grouping grouping,
                 size_t length)
{
    *digest = (struct digest){.sums = calloc(length, sizeof *digest->sums)};
    bool room = digest->sums;
    for (size_t age = 0; room && age < MIN(length, ring->length); age++) {
        const struct sample *sample = ring_at(ring, age);
        struct groups groups = {.grouping = grouping, .rows.events = sample->events};
        room = groups_add(&groups, sample, NULL);
        groups_finish(&groups);
        rows_seal(&groups.rows);
        digest->sums[digest->length++] = groups.rows;
    }
    return room;
}

void digest_free(struct digest *digest)
{
    for (size_t i = 0; i < digest->length; i++)
        rows_free(&digest->sums[i]);
    free(digest->sums);
}

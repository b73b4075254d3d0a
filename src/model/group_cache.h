/*
 * The sums by command, user or cgroup of the newest samples. Without it, following each of many
 * sums through time would take a pass over all processes for each.
 */
#pragma once

#include "data/grouping.h"
#include "model/history_ring.h"

/* All zeros is an empty one. */
struct digest {
    size_t length;
    struct rows *sums; /* of each age, sealed */
};

/* Of up to `length` samples. Returns false without memory; free it then too. */
bool digest_make(struct digest *digest, const struct ring *ring, enum grouping grouping,
                 size_t length);
void digest_free(struct digest *digest);

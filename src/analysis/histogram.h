/* Percentiles of any number of values, each to within 1%, in bounded memory. */
#pragma once

#include "metric/metric.h"
#include "util/hash_map.h"

/* All zeros is an empty one. */
struct spread {
    struct map buckets;
    uint64_t length;
    unsigned quality;
};

/* An unknown value is passed over. Returns false without memory. */
bool spread_add(struct spread *spread, struct value value, double weight);

/* The least value that this share of the weight does not exceed. Unknown if there are none. */
struct value spread_at(const struct spread *spread, double share);
void spread_free(struct spread *spread);

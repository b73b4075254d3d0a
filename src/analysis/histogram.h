/* Percentiles of any number of values, each to within 1%, in bounded memory. */
#pragma once

#include "metric/metric.h"
#include "util/hash_map.h"

/* All zeros is an empty one. */
struct histogram {
    struct map buckets;
    uint64_t length;
    unsigned quality;
};

/* An unknown value is passed over. Returns false without memory. */
bool histogram_add(struct histogram *spread, struct value value, double weight);

/* The least value that this share of the weight does not exceed. Unknown if there are none. */
struct value histogram_percentile(const struct histogram *spread, double share);
void histogram_free(struct histogram *spread);

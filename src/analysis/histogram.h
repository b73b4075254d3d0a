/* Percentiles of any number of values, each to within 1%, in bounded memory. */
#pragma once

#include "metric/metric.h"
#include "util/hash_map.h"

/* All zeros is an empty histogram. */
struct histogram {
    struct map buckets;
    uint64_t length;
    unsigned quality;
};

/* Unknown values are left out. */
void histogram_add(struct histogram *histogram, struct value value, double weight);

/*
 * The least value at or below which lies this share of the weight. Unknown if there are no values.
 */
struct value histogram_percentile(const struct histogram *histogram, double share);
void histogram_free(struct histogram *histogram);

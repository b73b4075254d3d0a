#include "analysis/histogram.h"

#include "util/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct bucket {
    double weight;
    double mean;
};

/* A number's bucket is given by its sign, its exponent and the first 7 bits of its fraction. */
static uint64_t key_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 45;
}

void histogram_add(struct histogram *histogram, struct value value, double weight)
{
    if (!quality_known(value.quality) || weight <= 0)
        return;
    struct bucket *bucket = map_get(&histogram->buckets, key_of(value.number));
    if (!bucket) {
        bucket = xcalloc(1, sizeof *bucket);
        map_put(&histogram->buckets, key_of(value.number), bucket);
    }
    bucket->weight += weight;
    bucket->mean += (value.number - bucket->mean) * (weight / bucket->weight);
    histogram->length++;
    histogram->quality |= value.quality;
}

static double weight_up_to(const struct map *buckets, double most)
{
    double weight = 0;
    for (size_t i = 0; i < buckets->capacity; i++) {
        const struct bucket *bucket = buckets->slots[i].value;
        weight += bucket && bucket->mean <= most ? bucket->weight : 0;
    }
    return weight;
}

/*
 * A binary search without sorting: each bucket that is tried narrows the range, and the hash table
 * gives the buckets in an order that is as good as random.
 */
struct value histogram_percentile(const struct histogram *histogram, double share)
{
    const struct map *buckets = &histogram->buckets;
    double wanted = share * weight_up_to(buckets, INFINITY);
    double below = -INFINITY;
    double found = INFINITY;
    for (size_t i = 0; i < buckets->capacity; i++) {
        const struct bucket *bucket = buckets->slots[i].value;
        if (bucket && bucket->mean > below && bucket->mean < found)
            *(weight_up_to(buckets, bucket->mean) >= wanted ? &found : &below) = bucket->mean;
    }
    return histogram->length ? (struct value){found, histogram->quality}
                             : (struct value){.quality = QUALITY_UNDEFINED};
}

void histogram_free(struct histogram *histogram)
{
    map_free(&histogram->buckets, free);
}

#include "analysis/histogram.h"

#include "util/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct bucket {
    double weight;
    double mean;
};

/* Its sign, its exponent and the first 7 bits of its fraction. */
static uint64_t key_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 45;
}

bool histogram_add(struct histogram *spread, struct value value, double weight)
{
    if (!quality_known(value.quality) || weight <= 0)
        return true;
    struct bucket *bucket = map_get(&spread->buckets, key_of(value.number));
    if (!bucket && (!(bucket = xcalloc(1, sizeof *bucket)) ||
                    !map_put(&spread->buckets, key_of(value.number), bucket))) {
        free(bucket);
        return false;
    }
    bucket->weight += weight;
    bucket->mean += (value.number - bucket->mean) * (weight / bucket->weight);
    spread->length++;
    spread->quality |= value.quality;
    return true;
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

/* Each bucket that is tried narrows the range, and the table's order is as good as random. */
struct value histogram_percentile(const struct histogram *spread, double share)
{
    const struct map *buckets = &spread->buckets;
    double wanted = share * weight_up_to(buckets, INFINITY);
    double below = -INFINITY;
    double found = INFINITY;
    for (size_t i = 0; i < buckets->capacity; i++) {
        const struct bucket *bucket = buckets->slots[i].value;
        if (bucket && bucket->mean > below && bucket->mean < found)
            *(weight_up_to(buckets, bucket->mean) >= wanted ? &found : &below) = bucket->mean;
    }
    return spread->length ? (struct value){found, spread->quality}
                          : (struct value){.quality = QUALITY_UNDEFINED};
}

void histogram_free(struct histogram *spread)
{
    map_free(&spread->buckets, free);
}

/*
 * Keeps what was computed from each snapshot of the history, such as the values of a chart, so that
 * the next frame computes only what is new. The series that were used longest ago give way.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct history_cache;

/* A part of each key, since each kind has items of another type. */
enum series_kind {
    SERIES_OF_SUMS,
    SERIES_OF_VALUES,
    SERIES_OF_TIME_STACKS,
    SERIES_OF_TIMELINE,
    SERIES_OF_POINTS,
    SERIES_OF_ABSENCE
};

/* One item for each snapshot. An item begins with a uint64_t: its snapshot's number, or 0. */
struct cached_series {
    uint64_t key;
    uint64_t last_use;
    size_t item_size;
    size_t capacity; /* a power of two */
    char *items;
};

struct history_cache *history_cache_new(size_t max_bytes);
void history_cache_free(struct history_cache *cache);

/*
 * The series with this key, with room for `length` consecutive snapshots. It stays valid until two
 * other series have been asked for.
 */
struct cached_series *history_cache_series(struct history_cache *cache, uint64_t key,
                                           size_t item_size, size_t length);

/* The place of a snapshot's item. Unless the item has this number, the caller must fill it in. */
static inline void *cached_series_item(const struct cached_series *series, uint64_t number)
{
    return series->items + (number & (series->capacity - 1)) * series->item_size;
}

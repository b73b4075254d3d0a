#include "model/history_cache.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hash_map.h"
#include "util/macros.h"

/* A table of groups has a series for each row on the screen. */
enum { SERIES_MAX = 256, ALWAYS_KEPT = 3 };

struct history_cache {
    struct cached_series series[SERIES_MAX];
    struct cached_series *last; /* the one that was used last */
    uint64_t uses;
    size_t bytes;
    size_t max_bytes;
};

struct history_cache *history_cache_new(size_t max_bytes)
{
    struct history_cache *cache = xcalloc(1, sizeof *cache);
    cache->last = cache->series;
    cache->max_bytes = max_bytes;
    return cache;
}

void history_cache_free(struct history_cache *cache)
{
    for (size_t i = 0; cache && i < SERIES_MAX; i++)
        free(cache->series[i].items);
    free(cache);
}

static void drop(struct history_cache *cache, struct cached_series *series)
{
    cache->bytes -= series->capacity * series->item_size;
    free(series->items);
    *series = (struct cached_series){0};
}

static struct cached_series *find(struct history_cache *cache, uint64_t key, size_t item_size)
{
    struct cached_series *oldest = cache->series;
    for (struct cached_series *at = cache->series; at < cache->series + SERIES_MAX; at++) {
        if (at->items && at->key == key)
            return at;
        oldest = at->last_use < oldest->last_use ? at : oldest;
    }
    drop(cache, oldest);
    *oldest = (struct cached_series){key, .item_size = item_size};
    return oldest;
}

static void drop_beyond_limit(struct history_cache *cache)
{
    while (cache->bytes > cache->max_bytes) {
        struct cached_series *oldest = cache->last;
        for (struct cached_series *at = cache->series; at < cache->series + SERIES_MAX; at++)
            oldest = at->items && at->last_use < oldest->last_use ? at : oldest;
        if (oldest->last_use + ALWAYS_KEPT > cache->uses)
            return;
        drop(cache, oldest);
    }
}

static void grow(struct history_cache *cache, struct cached_series *series, size_t length)
{
    struct cached_series larger = *series;
    for (larger.capacity = 32; larger.capacity < length;)
        larger.capacity *= 2;
    larger.items = xcalloc(larger.capacity, larger.item_size);
    for (size_t i = 0; i < series->capacity; i++) {
        const uint64_t *item = cached_series_item(series, i);
        if (*item)
            memcpy(cached_series_item(&larger, *item), item, series->item_size);
    }
    drop(cache, series);
    *series = larger;
    cache->bytes += series->capacity * series->item_size;
    drop_beyond_limit(cache);
}

struct cached_series *history_cache_series(struct history_cache *cache, uint64_t key,
                                           size_t item_size, size_t length)
{
    /* The size can change with the machine, when a remote one is connected again. */
    key = hash_mix(key, item_size);
    if (!cache->last->items || cache->last->key != key) {
        cache->last = find(cache, key, item_size);
        cache->last->last_use = ++cache->uses;
    }
    if (cache->last->capacity < MAX(length, (size_t)1))
        grow(cache, cache->last, length);
    return cache->last;
}

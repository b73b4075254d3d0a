/* A hash table from 64-bit numbers to pointers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/array.h"

struct map_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

/* All zeros is an empty map. */
struct map {
    struct map_slot *slots;
    size_t capacity; /* zero, or a power of two */
    size_t length;
};

/* Makes room for this many keys in all, so that the table need not grow step by step. */
void map_reserve(struct map *map, size_t length);

void *map_get(const struct map *map, uint64_t key);

/* Adds the key, or replaces its value. `value` must not be NULL. */
void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);

/*
 * For a map that holds the indexes of an array's items: returns the index that the key has, or
 * else gives the key the index `next`.
 */
size_t map_index(struct map *map, uint64_t key, size_t next);

/* For a map that holds counts: adds to the key's count, and returns it. A count of 0 has no key. */
size_t map_count(struct map *map, uint64_t key, int more);

/* A new list of all values, in no order. It stays valid while the map changes. */
struct list map_values(const struct map *map);

/* One key for two numbers. */
static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
    a = (a ^ a >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return (a ^ a >> 29) * UINT64_C(0x94d049bb133111eb) + b;
}

/* Frees the table. Unless `free_value` is NULL, it is called on each value. */
void map_free(struct map *map, void (*free_value)(void *));

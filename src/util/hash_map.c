#include "util/hash_map.h"

#include <stdlib.h>

#include "util/alloc.h"

static size_t ideal_slot(const struct map *map, uint64_t key)
{
    /* Fibonacci hashing spreads consecutive keys, such as PIDs. */
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The slot that holds `key`, or the free one where it belongs. */
static struct map_slot *find(const struct map *map, uint64_t key)
{
    size_t at = ideal_slot(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool has_room(size_t capacity, size_t length)
{
    return length * 4 <= capacity * 3;
}

void map_reserve(struct map *map, size_t length)
{
    if (has_room(map->capacity, length))
        return;
    struct map larger = {.capacity = 4, .length = map->length};
    while (!has_room(larger.capacity, length))
        larger.capacity *= 2;
    larger.slots = xcalloc(larger.capacity, sizeof *larger.slots);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *find(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? find(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
    struct map_slot *slot = map->capacity ? find(map, key) : NULL;
    if (!slot || (!slot->value && !has_room(map->capacity, map->length + 1))) {
        map_reserve(map, map->length + 1);
        slot = find(map, key);
    }
    map->length += !slot->value;
    *slot = (struct map_slot){key, value};
}

size_t map_index(struct map *map, uint64_t key, size_t next)
{
    uintptr_t known = (uintptr_t)map_get(map, key);
    if (known)
        return known - 1;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map only holds the number */
    map_put(map, key, (void *)(uintptr_t)(next + 1));
    return next;
}

size_t map_count(struct map *map, uint64_t key, int more)
{
    uintptr_t count = (uintptr_t)map_get(map, key) + (uintptr_t)more;
    if (count == 0)
        map_remove(map, key);
    else /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map only holds the number */
        map_put(map, key, (void *)count);
    return count;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(find(map, key) - map->slots);
    /* Move later keys into the hole, because a search stops at the first free slot. */
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        size_t ideal = ideal_slot(map, map->slots[at].key);
        if (((at - ideal) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->length--;
}

struct list map_values(const struct map *map)
{
    struct list values = {0};
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            list_add(&values, map->slots[i].value);
    return values;
}

void map_free(struct map *map, void (*free_value)(void *))
{
    for (size_t i = 0; free_value && i < map->capacity; i++)
        if (map->slots[i].value)
            free_value(map->slots[i].value);
    free(map->slots);
    *map = (struct map){0};
}

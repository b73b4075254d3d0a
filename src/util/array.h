/* Arrays that grow: plain C arrays of any type, and lists of pointers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Grows the array to hold `needed` items. The array may move, and stays NULL for 0. */
void *array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

/* For items that begin with a uint64_t, and are sorted by it: how many have at most `key`. */
size_t array_count_up_to(const void *items, size_t length, size_t item_size, uint64_t key);

/* A growing array of pointers. All zeros is an empty list. */
struct list {
    void **items;
    size_t length;
    size_t capacity;
};

void list_add(struct list *list, void *item);
void list_free(struct list *list);

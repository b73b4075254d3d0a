/* Growth for plain C arrays. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes room for `needed` items, at least one. Returns the array, which may have moved. */
void *array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

/* A growing array of pointers. All zeros is an empty list. */
struct list {
    void **items;
    size_t length;
    size_t capacity;
};

bool list_add(struct list *list, void *item);

/* `compare` gets pointers to the pointers, as from qsort. */
void list_sort(struct list *list, int (*compare)(const void *, const void *));
void list_free(struct list *list);

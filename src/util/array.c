#include "util/array.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/macros.h"

void *array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return items;
    size_t larger = MAX(needed, *capacity * 2);
    items = xreallocarray(items, larger, item_size);
    *capacity = larger;
    return items;
}

size_t array_count_up_to(const void *items, size_t length, size_t item_size, uint64_t key)
{
    size_t low = 0;
    while (low < length) {
        size_t middle = low + (length - low) / 2;
        const void *item = (const char *)items + middle * item_size;
        if (*(const uint64_t *)item <= key)
            low = middle + 1;
        else
            length = middle;
    }
    return low;
}

void list_add(struct list *list, void *item)
{
    list->items =
        array_reserve(list->items, &list->capacity, list->length + 1, sizeof *list->items);
    list->items[list->length++] = item;
}

void list_free(struct list *list)
{
    free(list->items);
    *list = (struct list){0};
}

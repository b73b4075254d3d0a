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

bool list_add(struct list *list, void *item)
{
    void **items = array_reserve(list->items, &list->capacity, list->length + 1, sizeof *items);
    if (!items)
        return false;
    list->items = items;
    items[list->length++] = item;
    return true;
}

void list_sort(struct list *list, int (*compare)(const void *, const void *))
{
    if (list->length > 1)
        qsort(list->items, list->length, sizeof *list->items, compare);
}

void list_free(struct list *list)
{
    free(list->items);
    *list = (struct list){0};
}

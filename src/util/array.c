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

#include "data/row.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/array.h"
#include "util/macros.h"

void row_add(struct row *sum, const struct row *more, size_t events)
{
    counts_add(sum->counts, more->counts, events);
    packed_cpus_add(&sum->cpus, &more->cpus);
    sum->state = (uint8_t)MAX(sum->state, more->state);
}

void row_release(struct row *row)
{
    entity_release(row->entity);
    packed_cpus_free(&row->cpus);
}

struct row *rows_add(struct rows *rows, struct entity *entity)
{
    size_t size = row_size(rows->events);
    rows->storage = array_reserve(rows->storage, &rows->capacity, rows->length + 1, size);
    struct row *row = rows_at(rows, rows->length++);
    memset(row, 0, size);
    row->key = entity->id;
    row->entity = entity_retain(entity);
    row->processes = 1;
    row->memory = MEMORY_ALL_UNKNOWN;
    return row;
}

struct row *rows_add_copy(struct rows *rows, const struct row *row)
{
    struct row *copy = memcpy(rows_add(rows, row->entity), row, row_size(rows->events));
    copy->cpus = (struct packed_cpus){0};
    packed_cpus_add(&copy->cpus, &row->cpus);
    return copy;
}

struct rows rows_copy(const struct rows *rows)
{
    struct rows copy = {.events = rows->events};
    for (size_t i = 0; i < rows->length; i++)
        rows_add_copy(&copy, rows_at(rows, i));
    return copy;
}

void rows_mark_partial(const struct rows *rows)
{
    for (size_t i = 0; i < rows->length; i++)
        counts_mark_partial(rows_at(rows, i)->counts, rows->events);
}

static int by_key(const void *a, const void *b)
{
    return COMPARE(((const struct row *)a)->key, ((const struct row *)b)->key);
}

void rows_seal(struct rows *rows)
{
    if (rows->length == 0)
        return;
    size_t size = row_size(rows->events);
    size_t sorted = 1;
    while (sorted < rows->length && by_key(rows_at(rows, sorted - 1), rows_at(rows, sorted)) < 0)
        sorted++;
    if (sorted < rows->length)
        qsort(rows->storage, rows->length, size, by_key);
    rows->storage = xreallocarray(rows->storage, rows->length, size);
    rows->capacity = rows->length;
}

struct row *rows_find(const struct rows *rows, uint64_t key)
{
    if (rows->length == 0)
        return NULL;
    struct row wanted = {.key = key};
    return bsearch(&wanted, rows->storage, rows->length, row_size(rows->events), by_key);
}

size_t rows_bytes(const struct rows *rows)
{
    size_t bytes = rows->capacity * row_size(rows->events);
    for (size_t i = 0; i < rows->length; i++)
        bytes += rows_at(rows, i)->entity->bytes + packed_cpus_bytes(&rows_at(rows, i)->cpus);
    return bytes;
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < rows->length; i++)
        row_release(rows_at(rows, i));
    free(rows->storage);
    *rows = (struct rows){.events = rows->events};
}

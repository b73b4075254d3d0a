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

void rows_reserve(struct rows *rows, size_t length)
{
    if (length > rows->capacity)
        rows->storage =
            array_reserve(rows->storage, &rows->capacity, length, row_size(rows->events));
}

struct row *rows_add(struct rows *rows, struct entity *entity)
{
    rows_reserve(rows, rows->length + 1);
    struct row *row = rows_at(rows, rows->length++);
    memset(row, 0, row_size(rows->events));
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
    if (rows->capacity > rows->length)
        rows->storage = xreallocarray(rows->storage, rows->length, size);
    rows->capacity = rows->length;
}

struct row *rows_find(const struct rows *rows, uint64_t key)
{
    assert(!rows->packed);
    size_t before = array_count_up_to(rows->storage, rows->length, row_size(rows->events), key);
    return before > 0 && rows_at(rows, before - 1)->key == key ? rows_at(rows, before - 1) : NULL;
}

size_t rows_bytes(const struct rows *rows)
{
    if (rows->packed)
        return rows->capacity;
    size_t bytes = rows->capacity * row_size(rows->events);
    for (size_t i = 0; i < rows->length; i++)
        bytes += rows_at(rows, i)->entity->bytes + packed_cpus_bytes(&rows_at(rows, i)->cpus);
    return bytes;
}

void rows_clear(struct rows *rows)
{
    while (rows->length > 0)
        row_release(rows_at(rows, --rows->length));
}

void rows_free(struct rows *rows)
{
    while (rows->packed && rows->length > 0)
        entity_release(rows->packed[--rows->length]);
    rows_clear(rows);
    free(rows->packed);
    free(rows->storage);
    *rows = (struct rows){.events = rows->events};
}

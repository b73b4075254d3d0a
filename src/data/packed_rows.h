/*
 * Rows as small integers, which take about a tenth of the memory. The history packs the rows of its
 * older snapshots. The functions that read take rows in either form, whereas rows_at and rows_find
 * need unpacked ones.
 */
#pragma once

#include "data/row.h"

/* Holds one row that was read from packed rows. That row owns nothing, and is never released. */
struct row_buffer {
    _Alignas(struct row) char row[sizeof(struct row) + EVENTS_MAX * sizeof(struct count)];
    struct cpu_mask cpus;
};

/* The rows must be sealed, and not yet packed. */
void rows_pack(struct rows *rows);

/* The copy is not packed. */
struct rows rows_copy(const struct rows *rows);

/* Faster than rows_read, where the entity decides whether the row is of interest. */
static inline struct entity *rows_entity(const struct rows *rows, size_t index)
{
    return rows->packed ? rows->packed[index] : rows_at(rows, index)->entity;
}

/* The result may be in the buffer. Unpacked rows need none. */
const struct row *rows_read(const struct rows *rows, size_t index, struct row_buffer *buffer);

/* The row of the entity with this id, or NULL. Not for parts, which have other keys. */
const struct row *rows_look_up(const struct rows *rows, uint64_t id, struct row_buffer *buffer);

/* A row holds what one entity did in an interval. A struct rows is an array of rows. */
#pragma once

#include <assert.h>

#include "data/count.h"
#include "data/cpu_mask.h"
#include "data/entity.h"

enum memory_field { MEMORY_RSS, MEMORY_VSZ, MEMORY_SWAP, MEMORY_FIELDS };

/* Bytes, at the end of the interval. */
struct memory {
    uint64_t bytes[MEMORY_FIELDS];
};

#define MEMORY_UNKNOWN UINT64_MAX
#define MEMORY_ALL_UNKNOWN ((struct memory){{MEMORY_UNKNOWN, MEMORY_UNKNOWN, MEMORY_UNKNOWN}})

/* What a task was doing at the end of the interval. A sum has the highest state of its tasks. */
enum task_state { STATE_UNKNOWN, STATE_SLEEPING, STATE_STOPPED, STATE_RUNNABLE, STATE_BLOCKED };

struct row {
    uint64_t key; /* the id of its entity; for a part, entity_part_key */
    struct entity *entity;
    struct memory memory;
    struct packed_cpus cpus; /* where it ran; unless the run is per_cpu, where it was last seen */
    uint32_t processes;      /* how many processes the row sums up */
    bool divided; /* the process changed its name, user or cgroup, and has a part for each */
    bool exited;
    bool named; /* by -p, so the row is shown even when idle */
    bool split; /* the process's threads have rows; otherwise this row stands for its only thread */
    uint8_t state;         /* an enum task_state */
    struct count counts[]; /* one for each event of the run */
};

/* Set `events`, and zero the rest. */
struct rows {
    size_t events;
    size_t length;
    size_t capacity; /* in bytes, if they are packed */
    char *storage;
    struct entity **packed; /* replaces `storage`: see packed_rows.h */
};

static inline size_t row_size(size_t events)
{
    return sizeof(struct row) + events * sizeof(struct count);
}

static inline struct row *rows_at(const struct rows *rows, size_t index)
{
    assert(!rows->packed);
    return (struct row *)(void *)(rows->storage + index * row_size(rows->events));
}

/* Adds the counts and the CPUs, and raises the state. */
void row_add(struct row *sum, const struct row *more, size_t events);

/* Frees what a row holds, when it is taken out of its array. */
void row_release(struct row *row);

/* Appends a row with zero counts. The pointer is valid until the next row is added. */
struct row *rows_add(struct rows *rows, struct entity *entity);
struct row *rows_add_copy(struct rows *rows, const struct row *row);

/* Makes room for this many rows in all. */
void rows_reserve(struct rows *rows, size_t length);

void rows_mark_partial(const struct rows *rows);

/* Sorts the rows by key, which rows_find requires, and frees spare memory. */
void rows_seal(struct rows *rows);

/* The row with this key, or NULL. The rows must have been sealed. */
struct row *rows_find(const struct rows *rows, uint64_t key);

/* The memory in use. An entity is charged to each unpacked row that has it, and to no packed one.
 */
size_t rows_bytes(const struct rows *rows);

/* Removes all rows, which must not be packed, and keeps their memory. */
void rows_clear(struct rows *rows);
void rows_free(struct rows *rows);

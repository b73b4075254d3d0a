/*
 * One allocation has the entities, then the offset of every eighth row, then the quality that most
 * counts of each event have, and then the rows. A row is its length and a series of varints.
 */
#include "data/packed_rows.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/varint.h"

enum { ROWS_PER_OFFSET = 8, PAGE_BITS = 12 };

/* The flags of most rows fit in the first byte of a varint. The state takes the lowest bits. */
enum {
    STATE_MASK = 7,
    EXITED = 1 << 3,
    SPLIT = 1 << 4,
    HAS_QUALITIES = 1 << 5, /* some differ from the usual ones */
    HAS_SWAP = 1 << 6,
    DIVIDED = 1 << 7,
    NAMED = 1 << 8,
    HAS_KEY =
        1 << 9, /* a key and a number of processes follow, in place of the entity's id and 1 */
};

_Static_assert(EVENTS_MAX <= 64, "one varint has a bit for each event");

static size_t head_size(const struct rows *rows)
{
    size_t offsets = (rows->length + ROWS_PER_OFFSET - 1) / ROWS_PER_OFFSET;
    return rows->length * sizeof(struct entity *) + (offsets + rows->events) * sizeof(uint32_t);
}

static uint32_t *offsets_of(const struct rows *rows)
{
    return (uint32_t *)(void *)(rows->packed + rows->length);
}

static uint32_t *usual_qualities_of(const struct rows *rows)
{
    return offsets_of(rows) + (rows->length + ROWS_PER_OFFSET - 1) / ROWS_PER_OFFSET;
}

/* Whole pages become small numbers, and MEMORY_UNKNOWN becomes 0. */
static uint64_t pack_memory(uint64_t bytes)
{
    return (bytes >> PAGE_BITS | bytes << (64 - PAGE_BITS)) + 1;
}

static uint64_t unpack_memory(uint64_t packed)
{
    return (packed - 1) << PAGE_BITS | (packed - 1) >> (64 - PAGE_BITS);
}

static unsigned lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

/* Writes the distance of each bit from the one before, and then 0. */
static void pack_cpus(struct buffer *out, const struct packed_cpus *cpus)
{
    size_t next = 0;
    for (size_t i = 0, length = packed_cpus_length(cpus); i < length; i++) {
        for (uint64_t word = packed_cpus_word(cpus, i); word; word &= word - 1) {
            size_t after = 64 * i + lowest_bit(word) + 1;
            varint_write(out, after - next);
            next = after;
        }
    }
    varint_write(out, 0);
}

static struct packed_cpus unpack_cpus(struct varint_reader *in, struct cpu_mask *storage)
{
    size_t length = CPU_MASK_LOW_WORDS;
    memset(storage->words, 0, length * sizeof storage->words[0]);
    for (size_t next = 0, distance; (distance = (size_t)varint_read(in));) {
        next += distance;
        while (length <= (next - 1) / 64)
            storage->words[length++] = 0;
        storage->words[(next - 1) / 64] |= UINT64_C(1) << (next - 1) % 64;
    }
    return packed_cpus_borrow(storage->words, length);
}

/*
 * A short run is all user time or all system time. So 0, which is not written for its own sake,
 * stands for a count that equals the CPU time.
 */
static void pack_values(struct buffer *out, const struct count *counts, uint64_t nonzero)
{
    varint_write(out, nonzero);
    for (; nonzero; nonzero &= nonzero - 1) {
        unsigned event = lowest_bit(nonzero);
        bool repeats =
            event != EVENT_TASK_CLOCK && counts[event].value == counts[EVENT_TASK_CLOCK].value;
        varint_write(out, repeats ? 0 : counts[event].value);
    }
}

static void pack_row(struct buffer *out, const struct row *row, const uint32_t *usual,
                     size_t events)
{
    uint64_t nonzero = 0;
    uint64_t unusual = 0;
    for (size_t i = 0; i < events; i++) {
        nonzero |= (uint64_t)(row->counts[i].value != 0) << i;
        unusual |= (uint64_t)(row->counts[i].quality != usual[i]) << i;
    }
    bool has_swap = row->memory.bytes[MEMORY_SWAP] != MEMORY_UNKNOWN;
    bool has_key = row->key != row->entity->id || row->processes != 1;
    varint_write(out, (unsigned)(row->state | EXITED * row->exited | SPLIT * row->split |
                                 HAS_QUALITIES * (unusual != 0) | HAS_SWAP * has_swap |
                                 DIVIDED * row->divided | NAMED * row->named | HAS_KEY * has_key));
    if (has_key) {
        varint_write(out, row->key);
        varint_write(out, row->processes);
    }
    for (size_t field = 0; field < (has_swap ? MEMORY_FIELDS : MEMORY_SWAP); field++)
        varint_write(out, pack_memory(row->memory.bytes[field]));
    pack_cpus(out, &row->cpus);
    pack_values(out, row->counts, nonzero);
    if (unusual)
        varint_write(out, unusual);
    for (; unusual; unusual &= unusual - 1)
        varint_write(out, row->counts[lowest_bit(unusual)].quality);
}

static const struct row *unpack_row(const struct rows *rows, size_t index, struct varint_reader *in,
                                    struct row_buffer *buffer)
{
    struct row *row = (struct row *)(void *)buffer->row;
    uint64_t flags = varint_read(in);
    row->entity = rows->packed[index];
    row->state = flags & STATE_MASK;
    row->exited = flags & EXITED;
    row->split = flags & SPLIT;
    row->divided = flags & DIVIDED;
    row->named = flags & NAMED;
    row->key = flags & HAS_KEY ? varint_read(in) : row->entity->id;
    row->processes = flags & HAS_KEY ? (uint32_t)varint_read(in) : 1;
    row->memory = MEMORY_ALL_UNKNOWN;
    for (size_t field = 0; field < (flags & HAS_SWAP ? MEMORY_FIELDS : MEMORY_SWAP); field++)
        row->memory.bytes[field] = unpack_memory(varint_read(in));
    row->cpus = unpack_cpus(in, &buffer->cpus);
    const uint32_t *usual = usual_qualities_of(rows);
    for (size_t i = 0; i < rows->events; i++)
        row->counts[i] = (struct count){.quality = usual[i]};
    for (uint64_t nonzero = varint_read(in); nonzero; nonzero &= nonzero - 1) {
        uint64_t value = varint_read(in);
        row->counts[lowest_bit(nonzero)].value =
            value ? value : row->counts[EVENT_TASK_CLOCK].value;
    }
    for (uint64_t unusual = flags & HAS_QUALITIES ? varint_read(in) : 0; unusual;
         unusual &= unusual - 1)
        row->counts[lowest_bit(unusual)].quality = (unsigned)varint_read(in);
    return row;
}

void rows_pack(struct rows *rows)
{
    if (rows->length == 0)
        return;
    struct rows packed = {rows->events, rows->length, .packed = xmalloc(head_size(rows))};
    uint32_t *usual = usual_qualities_of(&packed);
    for (size_t i = 0; i < rows->events; i++)
        usual[i] = rows_at(rows, rows->length / 2)->counts[i].quality;
    struct buffer bytes = {0};
    struct buffer one = {0};
    for (size_t i = 0; i < rows->length; i++) {
        packed.packed[i] = rows_at(rows, i)->entity;
        if (i % ROWS_PER_OFFSET == 0)
            offsets_of(&packed)[i / ROWS_PER_OFFSET] = (uint32_t)bytes.length;
        one.length = 0;
        pack_row(&one, rows_at(rows, i), usual, rows->events);
        varint_write(&bytes, one.length);
        buffer_add_bytes(&bytes, one.data, one.length);
    }
    packed.capacity = head_size(rows) + bytes.length;
    packed.packed = xreallocarray(packed.packed, packed.capacity, 1);
    memcpy((char *)packed.packed + head_size(rows), bytes.data, bytes.length);
    buffer_free(&one);
    buffer_free(&bytes);
    for (size_t i = 0; i < rows->length; i++)
        packed_cpus_free(&rows_at(rows, i)->cpus);
    free(rows->storage);
    *rows = packed;
}

const struct row *rows_read(const struct rows *rows, size_t index, struct row_buffer *buffer)
{
    if (!rows->packed)
        return rows_at(rows, index);
    const char *start = (const char *)rows->packed;
    struct varint_reader in = {start + head_size(rows) + offsets_of(rows)[index / ROWS_PER_OFFSET],
                               start + rows->capacity, false};
    uint64_t length = varint_read(&in);
    for (size_t before = index % ROWS_PER_OFFSET; before > 0; before--) {
        in.at += length;
        length = varint_read(&in);
    }
    return unpack_row(rows, index, &in, buffer);
}

static int by_id(const void *id, const void *entity)
{
    return COMPARE(*(const uint64_t *)id, (*(struct entity *const *)entity)->id);
}

const struct row *rows_look_up(const struct rows *rows, uint64_t id, struct row_buffer *buffer)
{
    if (!rows->packed)
        return rows_find(rows, id);
    struct entity **found =
        bsearch(&id, rows->packed, rows->length, sizeof(struct entity *), by_id);
    return found ? rows_read(rows, (size_t)(found - rows->packed), buffer) : NULL;
}

struct rows rows_copy(const struct rows *rows)
{
    struct rows copy = {.events = rows->events};
    struct row_buffer buffer;
    rows_reserve(&copy, rows->length);
    for (size_t i = 0; i < rows->length; i++)
        rows_add_copy(&copy, rows_read(rows, i, &buffer));
    return copy;
}

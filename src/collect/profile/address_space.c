#include "collect/profile/address_space.h"

#include <stdlib.h>
#include <string.h>

#include "util/array.h"

/* The index of the first mapping that ends after the address. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
    size_t after =
        array_count_up_to(space->mappings, space->length, sizeof *space->mappings, address);
    return after - (after > 0 && space->mappings[after - 1].end > address);
}

void address_space_add(struct address_space *space, struct code_mapping mapping)
{
    size_t first = first_after(space, mapping.start);
    size_t past = first;
    while (past < space->length && space->mappings[past].start < mapping.end)
        past++;

    /* The first and the last mapping that overlap may each keep a part. */
    struct code_mapping parts[3];
    size_t count = 0;
    if (first < past && space->mappings[first].start < mapping.start) {
        parts[count] = space->mappings[first];
        parts[count++].end = mapping.start;
    }
    parts[count++] = mapping;
    if (first < past && space->mappings[past - 1].end > mapping.end) {
        parts[count] = space->mappings[past - 1];
        parts[count].offset += mapping.end - parts[count].start;
        parts[count++].start = mapping.end;
    }

    size_t length = space->length - (past - first) + count;
    if (mapping.start >= mapping.end || length > UNWIND_MAPPINGS_MAX)
        return;
    space->mappings = array_reserve(space->mappings, &space->capacity, length, sizeof mapping);
    memmove(space->mappings + first + count, space->mappings + past,
            (space->length - past) * sizeof mapping);
    memcpy(space->mappings + first, parts, count * sizeof mapping);
    space->length = length;
}

const struct code_mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t index = first_after(space, address);
    return index < space->length && space->mappings[index].start <= address
               ? &space->mappings[index]
               : NULL;
}

struct address_space address_space_copy(const struct address_space *space)
{
    struct address_space copy = {.length = space->length};
    if (space->length > 0) {
        copy.mappings = array_reserve(NULL, &copy.capacity, copy.length, sizeof *copy.mappings);
        memcpy(copy.mappings, space->mappings, copy.length * sizeof *copy.mappings);
    }
    return copy;
}

void address_space_free(struct address_space *space)
{
    free(space->mappings);
    *space = (struct address_space){0};
}

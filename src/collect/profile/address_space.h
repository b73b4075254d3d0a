/* The executable mappings of one process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "symbol/protocol.h"

/* All zeros is an empty one. */
struct address_space {
    struct code_mapping *mappings; /* sorted, and without overlaps */
    size_t length;
    size_t capacity;
};

/* The mapping replaces whatever it overlaps. Past UNWIND_MAPPINGS_MAX, it is left out. */
void address_space_add(struct address_space *space, struct code_mapping mapping);

/* The mapping that has this address, or NULL. */
const struct code_mapping *address_space_find(const struct address_space *space, uint64_t address);

struct address_space address_space_copy(const struct address_space *space);
void address_space_free(struct address_space *space);

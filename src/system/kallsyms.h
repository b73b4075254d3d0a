/* Names the kernel's functions, from /proc/kallsyms. */
#pragma once

#include <stdio.h>

#include "data/entity.h"
#include "util/hash_map.h"
#include "util/string_buffer.h"

/* All zeros is a table without symbols. */
struct kallsyms {
    struct kernel_symbol *symbols; /* sorted by address */
    size_t length;
    size_t capacity;
    struct buffer names;
    struct map functions; /* by a symbol's address, those that have been looked up */
};

/* Returns false if the file has no addresses, as under kptr_restrict. */
bool kallsyms_read(struct kallsyms *table, FILE *file);
void kallsyms_free(struct kallsyms *table);

/* The function at an address, which the table owns; or NULL. */
struct entity *kallsyms_find(struct kallsyms *table, uint64_t address);

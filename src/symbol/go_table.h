/*
 * Reads .gopclntab, in which a Go program keeps the name, the frame sizes and the source lines of
 * each function, even when it is stripped. This is the layout of Go 1.18 and later.
 */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/frame_rule.h"

/* All zeros is an empty table. */
struct go_table {
    struct bytes names, units, files, values, functions;
    uint64_t count;
    uint64_t text;            /* the address that functions are counted from; 0 in newer tables */
    uint8_t instruction_size; /* the unit of distances in the code */
    uint8_t flags_offset;
};

struct go_function {
    uint64_t start;
    const char *name;
    uint32_t sizes, files, lines; /* offsets in the table's values */
    uint32_t unit;
    uint8_t flags;
};

bool go_table_open(struct go_table *table, struct bytes section);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
struct frame_rule go_table_rule(const struct go_table *table, const struct go_function *function,
                                uint64_t address);

/* Returns the name of the source file, or NULL. */
const char *go_table_line(const struct go_table *table, const struct go_function *function,
                          uint64_t address, uint32_t *line);

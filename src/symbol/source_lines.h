/* Finds the source line of an address in a file's DWARF. */
#pragma once

#include "symbol/debug_sections.h"

/* All zeros is a table without lines. */
struct source_lines {
    Dwarf *dwarf;
    Elf_Data *programs; /* .debug_line */
    struct unit *units;
    size_t unit_count;
    struct unit_range *ranges;
    size_t range_count;
};

bool source_lines_load(struct source_lines *lines, const struct elf_file *file,
                       struct debug_account *account);

/* Returns the name of the source file, or NULL. */
const char *source_lines_find(struct source_lines *lines, uint64_t address,
                              struct debug_account *account, uint32_t *line);
void source_lines_free(struct source_lines *lines);

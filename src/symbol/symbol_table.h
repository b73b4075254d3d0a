/* The functions of one ELF symbol table, sorted by address. Their names stay in the file. */
#pragma once

#include "symbol/elf_file.h"

enum { SYMBOLS_MAX = 1 << 21 };

struct function {
    uint64_t start;
    const char *name; /* as the file has it, or NULL */
    bool has_size;    /* or else it is taken to reach the next symbol */
};

/* All zeros is an empty table. */
struct symbol_table {
    Elf *elf;
    Elf_Data *entries;
    size_t names; /* the index of their section */
    struct symbol *symbols;
    size_t count;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. Fails if the file has no function in such a table. */
bool symbol_table_load(struct symbol_table *table, const struct elf_file *file, uint32_t type);
bool symbol_table_find(const struct symbol_table *table, uint64_t address,
                       struct function *function);
void symbol_table_free(struct symbol_table *table);

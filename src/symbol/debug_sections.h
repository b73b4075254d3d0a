/* Opens the DWARF sections of a file that one purpose needs, within a budget of memory. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/elf_file.h"

/* What all files together may take for unpacked sections, and for the tables made of them. */
enum { DEBUG_BUDGET_BYTES = 48 << 20 };

/* One file's share of the budget. */
struct debug_account {
    size_t *total; /* of all files */
    size_t own;
};

/* Takes memory from the budget, unless there is too little left. */
bool debug_account_charge(struct debug_account *account, uint64_t bytes);
void debug_account_close(struct debug_account *account);

/* These return NULL if the file lacks the sections, or if they exceed the budget. */
Dwarf *debug_sections_open_frames(const struct elf_file *file, struct debug_account *account);
Dwarf *debug_sections_open_lines(const struct elf_file *file, struct debug_account *account);

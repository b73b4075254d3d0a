/* Finds the separate file that has the symbols and the debug information of a stripped file. */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/file_source.h"

/* `number` is that of `stripped`. A debug file of another build is refused. */
bool debug_file_open(struct elf_file *debug, const struct elf_file *stripped, uint32_t number,
                     const struct file_source *source);

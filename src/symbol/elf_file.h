/* Maps an ELF file, and reads its segments and sections. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

enum { ELF_SECTIONS_MAX = 4096, ELF_SEGMENTS_MAX = 256 };

struct bytes {
    const unsigned char *data;
    size_t size;
};

/* All zeros is a file that is not there, which every function accepts. */
struct elf_file {
    Elf *elf;
    struct bytes image;
    void *allocated; /* the image, unless it is a mapping */
};

/* Closes `fd`, which may be -1. */
bool elf_file_map(struct elf_file *file, int fd);

/* Opens a copy of this process's vDSO. */
bool elf_file_open_vdso(struct elf_file *file);

/* Opens the file of symbols that `outer` has compressed in its .gnu_debugdata. */
bool elf_file_open_embedded(struct elf_file *file, const struct elf_file *outer);

void elf_file_close(struct elf_file *file);

/* Takes the pages that were read out of the resident size. They come back when they are needed. */
void elf_file_release_pages(const struct elf_file *file);

/* Returns NULL if there is no section of this name, or if its content was stripped. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name);

/* Turns the offset of code in the file into the address that the file's tables use. */
bool elf_file_code_address(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* Fails for a library, whose entry point nothing runs. */
bool elf_file_entry_point(const struct elf_file *file, uint64_t *address);

/* Finds the last start of a function at or before `address` in the index of .eh_frame. */
bool elf_file_function_start(const struct elf_file *file, uint64_t address, uint64_t *start);

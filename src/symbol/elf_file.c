#include "symbol/elf_file.h"

#include <dwarf.h>
#include <link.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/alloc.h"

enum { EMBEDDED_BYTES_MAX = 32 << 20, XZ_MEMORY_MAX = 80 << 20 };

/* libelf allocates memory for each section as it opens a file, so the count is checked before. */
static bool has_few_headers(struct bytes start)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    if (start.size < sizeof header)
        return false;
    memcpy(&header, start.data, sizeof header);
    bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
    size_t sections = is_wide ? header.wide.e_shnum : header.narrow.e_shnum;
    size_t segments = is_wide ? header.wide.e_phnum : header.narrow.e_phnum;
    bool is_count_elsewhere = !sections && (is_wide ? header.wide.e_shoff : header.narrow.e_shoff);
    return memcmp(header.wide.e_ident, ELFMAG, SELFMAG) == 0 && !is_count_elsewhere &&
           sections <= ELF_SECTIONS_MAX && segments <= ELF_SEGMENTS_MAX;
}

static bool finish_opening(struct elf_file *file)
{
    if (file->elf && elf_kind(file->elf) == ELF_K_ELF)
        file->image.data = (const unsigned char *)elf_rawfile(file->elf, &file->image.size);
    if (!file->image.data)
        elf_file_close(file);
    return file->elf != NULL;
}

bool elf_file_map(struct elf_file *file, int fd)
{
    unsigned char start[sizeof(Elf64_Ehdr)];
    *file = (struct elf_file){0};
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    if (pread(fd, start, sizeof start, 0) == (ssize_t)sizeof start &&
        has_few_headers((struct bytes){start, sizeof start}))
        file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    /* Without the descriptor, elf_rawfile fails unless the file is mapped. */
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(fd);
    return finish_opening(file);
}

static bool open_memory(struct elf_file *file, void *allocated, size_t size)
{
    *file = (struct elf_file){.allocated = allocated};
    elf_version(EV_CURRENT);
    if (has_few_headers((struct bytes){allocated, size}))
        file->elf = elf_memory(allocated, size);
    return finish_opening(file);
}

bool elf_file_open_vdso(struct elf_file *file)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return false;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return open_memory(file, memcpy(xmalloc(size), header, size), size);
}

bool elf_file_open_embedded(struct elf_file *file, const struct elf_file *outer)
{
    struct bytes packed = elf_file_section_bytes(outer, ".gnu_debugdata");
    if (packed.size == 0)
        return false;
    /* Only the pages that are written take memory. */
    unsigned char *image = xmalloc(EMBEDDED_BYTES_MAX);
    uint64_t memory = XZ_MEMORY_MAX;
    size_t used = 0;
    size_t size = 0;
    if (lzma_stream_buffer_decode(&memory, 0, NULL, packed.data, &used, packed.size, image, &size,
                                  EMBEDDED_BYTES_MAX) != LZMA_OK)
        size = 0;
    return open_memory(file, xreallocarray(image, size, 1), size);
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    free(file->allocated);
    *file = (struct elf_file){0};
}

void elf_file_release_pages(const struct elf_file *file)
{
    if (file->elf && !file->allocated)
        madvise(elf_rawfile(file->elf, NULL), file->image.size, MADV_DONTNEED);
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(file->elf, &names) == 0
                           ? elf_strptr(file->elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            strcmp(elf_file_section_name(file, header), name) == 0)
            return section;
    return NULL;
}

static struct bytes part_of(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    if (offset > file->image.size || size > file->image.size - offset)
        return (struct bytes){0};
    return (struct bytes){file->image.data + offset, (size_t)size};
}

struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header))
        return (struct bytes){0};
    return part_of(file, header.sh_offset, header.sh_size);
}

/* Finds the next segment of a type, from `*index` on. */
static bool next_segment(const struct elf_file *file, uint32_t type, int *index, GElf_Phdr *segment)
{
    while (*index < ELF_SEGMENTS_MAX && gelf_getphdr(file->elf, (*index)++, segment))
        if (segment->p_type == type)
            return true;
    return false;
}

bool elf_file_code_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    GElf_Phdr segment;
    for (int i = 0; next_segment(file, PT_LOAD, &i, &segment);) {
        if ((segment.p_flags & PF_X) && offset - segment.p_offset < segment.p_filesz) {
            *address = segment.p_vaddr + (offset - segment.p_offset);
            return true;
        }
    }
    return false;
}

static bool needs_libraries(const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_NEEDED)
            return true;
    return false;
}

bool elf_file_entry_point(const struct elf_file *file, uint64_t *address)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (!gelf_getehdr(file->elf, &header) || header.e_entry == 0)
        return false;
    *address = header.e_entry;
    /* A static program and the dynamic linker have no interpreter. */
    return next_segment(file, PT_INTERP, &(int){0}, &segment) || !needs_libraries(file);
}

/* libdw searches the same index, but does not tell where the function starts. */
bool elf_file_function_start(const struct elf_file *file, uint64_t address, uint64_t *start)
{
    struct {
        uint8_t version, pointer_encoding, count_encoding, entry_encoding;
        uint32_t pointer, count;
    } header;
    int32_t entry[2]; /* the function and its description, from the start of the index */
    GElf_Phdr segment;
    if (!next_segment(file, PT_GNU_EH_FRAME, &(int){0}, &segment))
        return false;
    struct bytes index = part_of(file, segment.p_offset, segment.p_filesz);
    if (index.size < sizeof header)
        return false;
    memcpy(&header, index.data, sizeof header);
    if ((header.pointer_encoding & 7) != DW_EH_PE_udata4 ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        header.count > (index.size - sizeof header) / sizeof entry)
        return false;

    size_t low = 0;
    for (size_t high = header.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(entry, index.data + sizeof header + middle * sizeof entry, sizeof entry);
        uint64_t function = segment.p_vaddr + (uint64_t)entry[0];
        if (function <= address) {
            *start = function;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0;
}

#include "symbol/debug_sections.h"

#include <string.h>

#include "util/macros.h"

/* libdw keeps a node for each entry of .debug_frame, which has no index. */
enum { MEMORY_PER_FRAME_BYTE = 3 };

bool debug_account_charge(struct debug_account *account, uint64_t bytes)
{
    if (bytes > DEBUG_BUDGET_BYTES - *account->total)
        return false;
    *account->total += (size_t)bytes;
    account->own += (size_t)bytes;
    return true;
}

void debug_account_close(struct debug_account *account)
{
    *account->total -= account->own;
    account->own = 0;
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static uint64_t unpacked_size(Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Chdr packed;
    bool is_packed = (header->sh_flags & SHF_COMPRESSED) && gelf_getchdr(section, &packed);
    return MIN(is_packed ? packed.ch_size : header->sh_size, UINT32_MAX);
}

/*
 * libdw unpacks every debug section as it opens a file, but passes over those that belong to a
 * group. So all but the wanted sections are marked as such, in libelf's copy of their headers.
 */
static Dwarf *open_only(const struct elf_file *file, const char *const *wanted, uint64_t bytes,
                        struct debug_account *account)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header))
            return NULL;
        header.sh_flags |= SHF_GROUP;
        if (is_among(elf_file_section_name(file, &header), wanted)) {
            header.sh_flags ^= SHF_GROUP;
            bytes += header.sh_flags & SHF_COMPRESSED ? unpacked_size(section, &header) : 0;
        }
        if (!gelf_update_shdr(section, &header))
            return NULL;
    }
    if (!debug_account_charge(account, bytes))
        return NULL;
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    elf_file_release_pages(file);
    return dwarf;
}

Dwarf *debug_sections_open_frames(const struct elf_file *file, struct debug_account *account)
{
    static const char *const wanted[] = {".debug_frame", NULL};
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, wanted[0], &header);
    if (!section)
        return NULL;
    return open_only(file, wanted, MEMORY_PER_FRAME_BYTE * unpacked_size(section, &header),
                     account);
}

Dwarf *debug_sections_open_lines(const struct elf_file *file, struct debug_account *account)
{
    static const char *const wanted[] = {
        ".debug_line", ".debug_line_str", ".debug_info",     ".debug_abbrev",      ".debug_str",
        ".debug_addr", ".debug_ranges",   ".debug_rnglists", ".debug_str_offsets", NULL};
    GElf_Shdr header;
    return elf_file_section(file, wanted[0], &header) ? open_only(file, wanted, 0, account) : NULL;
}

#include "symbol/source_lines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/macros.h"

/* About what libdw allocates for a compilation unit, and for each byte of its line program. */
enum { MEMORY_PER_UNIT = 2048, MEMORY_PER_PROGRAM_BYTE = 12 };

struct unit {
    Dwarf_Die die;
    enum { UNIT_UNREAD, UNIT_READ, UNIT_REFUSED } state;
};

struct unit_range {
    uint64_t start;
    uint64_t end;
    size_t unit;
};

static int compare_ranges(const void *left, const void *right)
{
    const struct unit_range *a = left;
    const struct unit_range *b = right;
    return COMPARE(a->start, b->start);
}

/* The units themselves say what they cover, since only some compilers write .debug_aranges. */
static void index_units(struct source_lines *lines, struct debug_account *account)
{
    size_t unit_capacity = 0;
    size_t range_capacity = 0;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (debug_account_charge(account, MEMORY_PER_UNIT) &&
           dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
        struct unit_range range = {.unit = lines->unit_count};
        lines->units =
            array_reserve(lines->units, &unit_capacity, range.unit + 1, sizeof *lines->units);
        lines->units[lines->unit_count++] = (struct unit){die, UNIT_UNREAD};
        Dwarf_Addr base;
        for (ptrdiff_t at = 0; die.addr &&
                               (at = dwarf_ranges(&die, at, &base, &range.start, &range.end)) > 0 &&
                               debug_account_charge(account, sizeof range);) {
            /* The linker leaves the functions that it has discarded at address 0. */
            if (range.start == 0 || range.start >= range.end)
                continue;
            lines->ranges =
                array_reserve(lines->ranges, &range_capacity, lines->range_count + 1, sizeof range);
            lines->ranges[lines->range_count++] = range;
        }
    }
    if (lines->ranges)
        qsort(lines->ranges, lines->range_count, sizeof *lines->ranges, compare_ranges);
}

bool source_lines_load(struct source_lines *lines, const struct elf_file *file,
                       struct debug_account *account)
{
    GElf_Shdr header;
    *lines = (struct source_lines){.dwarf = debug_sections_open_lines(file, account)};
    if (!lines->dwarf)
        return false;
    lines->programs = elf_getdata(elf_file_section(file, ".debug_line", &header), NULL);
    index_units(lines, account);
    elf_file_release_pages(file);
    return true;
}

/* libdw decodes the whole line program of a unit, and keeps the result. */
static bool charge_for_program(const struct source_lines *lines, Dwarf_Die *die,
                               struct debug_account *account)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    uint32_t length;
    const Elf_Data *programs = lines->programs;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_stmt_list, &attribute), &offset) != 0 || !programs ||
        !programs->d_buf || offset > programs->d_size || programs->d_size - offset < sizeof length)
        return false;
    memcpy(&length, (const char *)programs->d_buf + offset, sizeof length);
    return debug_account_charge(account, (uint64_t)length * MEMORY_PER_PROGRAM_BYTE);
}

const char *source_lines_find(struct source_lines *lines, uint64_t address,
                              struct debug_account *account, uint32_t *line)
{
    size_t after =
        array_count_up_to(lines->ranges, lines->range_count, sizeof *lines->ranges, address);
    if (after == 0 || address >= lines->ranges[after - 1].end)
        return NULL;
    struct unit *unit = &lines->units[lines->ranges[after - 1].unit];
    if (unit->state == UNIT_UNREAD)
        unit->state = charge_for_program(lines, &unit->die, account) ? UNIT_READ : UNIT_REFUSED;
    Dwarf_Line *found = unit->state == UNIT_READ ? dwarf_getsrc_die(&unit->die, address) : NULL;
    int number;
    if (!found || dwarf_lineno(found, &number) != 0 || number <= 0)
        return NULL;
    *line = (uint32_t)number;
    return dwarf_linesrc(found, NULL, NULL);
}

void source_lines_free(struct source_lines *lines)
{
    dwarf_end(lines->dwarf);
    free(lines->units);
    free(lines->ranges);
    *lines = (struct source_lines){0};
}

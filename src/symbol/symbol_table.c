#include "symbol/symbol_table.h"

#include <stdlib.h>
#include <string.h>

#include "symbol/protocol.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/macros.h"

/* How many symbols are looked at for the aliases of a function, or for one around another. */
enum { NEIGHBOURS_MAX = 32 };

struct symbol {
    uint64_t start;
    uint32_t size;
    unsigned index : 31;
    unsigned has_size : 1;
};

static const char *name_of(const struct symbol_table *table, const GElf_Sym *entry)
{
    const char *name = elf_strptr(table->elf, table->names, entry->st_name);
    return name ? name : "";
}

/* Assembly often has no types. Names such as $x and .L1 only mark places in a function. */
static bool is_function(const struct symbol_table *table, const GElf_Sym *entry)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && !strchr("$.", name_of(table, entry)[0]));
}

/* Returns 0 for a symbol that is not in code. */
static uint64_t size_of(const struct symbol_table *table, const GElf_Sym *entry)
{
    GElf_Shdr section;
    if (entry->st_shndx == SHN_UNDEF ||
        !gelf_getshdr(elf_getscn(table->elf, entry->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR) || entry->st_value - section.sh_addr >= section.sh_size)
        return 0;
    return entry->st_size ? entry->st_size : section.sh_addr + section.sh_size - entry->st_value;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->has_size, a->has_size);
}

/* A symbol without a size is only a label if it is inside a function, and else ends at the next. */
static void settle_sizes(struct symbol_table *table)
{
    size_t kept = 0;
    uint64_t covered = 0;
    uint64_t next = UINT64_MAX;
    for (size_t i = table->count; i-- > 0;) {
        struct symbol *symbol = &table->symbols[i];
        if (i + 1 < table->count && symbol[1].start != symbol->start)
            next = symbol[1].start;
        if (!symbol->has_size)
            symbol->size = (uint32_t)MIN(symbol->size, next - symbol->start);
    }
    for (size_t i = 0; i < table->count; i++) {
        struct symbol symbol = table->symbols[i];
        if (symbol.has_size)
            covered = MAX(covered, symbol.start + symbol.size);
        if (symbol.has_size || symbol.start >= covered)
            table->symbols[kept++] = symbol;
    }
    table->count = kept;
}

bool symbol_table_load(struct symbol_table *table, const struct elf_file *file, uint32_t type)
{
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    do
        section = elf_nextscn(file->elf, section);
    while (section && !(gelf_getshdr(section, &header) && header.sh_type == type));
    Elf_Data *entries = elf_getdata(section, NULL);
    if (!section || !entries)
        return false;
    size_t count = entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
    if (count > SYMBOLS_MAX)
        return false;

    *table = (struct symbol_table){file->elf, entries, header.sh_link,
                                   xreallocarray(NULL, count, sizeof *table->symbols), 0};
    GElf_Sym entry;
    for (unsigned i = 0; i < count && gelf_getsym(entries, (int)i, &entry); i++) {
        uint64_t size = is_function(table, &entry) ? size_of(table, &entry) : 0;
        /* .dynsym leaves most functions out, so there the next symbol says nothing of a size. */
        if (size > 0 && size <= UINT32_MAX && (entry.st_size > 0 || type == SHT_SYMTAB))
            table->symbols[table->count++] =
                (struct symbol){entry.st_value, (uint32_t)size, i & INT32_MAX, entry.st_size > 0};
    }
    qsort(table->symbols, table->count, sizeof *table->symbols, compare_symbols);
    settle_sizes(table);
    table->symbols = xreallocarray(table->symbols, table->count, sizeof *table->symbols);
    if (table->count == 0)
        symbol_table_free(table);
    return table->count > 0;
}

/* The alias with the lowest rank is the one that a programmer would write: exported and plain. */
static size_t rank_of(const GElf_Sym *entry, const char *name)
{
    /* The vDSO's plain names would look like those of the C library, which calls them. */
    if (strncmp(name, "__vdso_", strlen("__vdso_")) == 0)
        return 0;
    size_t length = strnlen(name, UNWIND_NAME_MAX);
    const char *version = memchr(name, '@', length);
    size_t underscores = 0;
    while (underscores < 3 && name[underscores] == '_')
        underscores++;
    return (size_t)(GELF_ST_BIND(entry->st_info) == STB_LOCAL) << 20 | underscores << 16 |
           (version ? (size_t)(version - name) : length);
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address,
                       struct function *function)
{
    size_t after = array_count_up_to(table->symbols, table->count, sizeof *table->symbols, address);
    size_t best = SIZE_MAX;
    for (size_t i = after; i-- > 0 && after - i <= NEIGHBOURS_MAX;) {
        const struct symbol *symbol = &table->symbols[i];
        GElf_Sym entry;
        if (best != SIZE_MAX && symbol->start != function->start)
            break;
        if (address - symbol->start >= symbol->size ||
            !gelf_getsym(table->entries, symbol->index, &entry))
            continue;
        const char *name = name_of(table, &entry);
        size_t rank = rank_of(&entry, name);
        if (name[0] && rank <= best) {
            best = rank;
            *function = (struct function){symbol->start, name, symbol->has_size};
        }
    }
    return best != SIZE_MAX;
}

void symbol_table_free(struct symbol_table *table)
{
    free(table->symbols);
    *table = (struct symbol_table){0};
}

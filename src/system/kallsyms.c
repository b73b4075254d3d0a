#include "system/kallsyms.h"

#include <stdlib.h>
#include <string.h>

#include "data/profile.h"

/*
 * The file has no sizes, so a function is taken to reach up to the next symbol. Past this size,
 * the address more likely lies in code that was loaded later.
 */
enum { FUNCTION_SIZE_MAX = 64 << 10 };

struct kernel_symbol {
    uint64_t address;
    uint32_t name;   /* an offset in `names`, where the empty name at 0 stands for data */
    uint32_t object; /* likewise */
};

static uint32_t add_name(struct kallsyms *table, const char *name)
{
    size_t offset = table->names.length;
    buffer_add_bytes(&table->names, name, strlen(name) + 1);
    return (uint32_t)offset;
}

/* A line is "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]" follow. */
static void add_line(struct kallsyms *table, char *line)
{
    char *rest;
    struct kernel_symbol symbol = {.address = strtoull(line, &rest, 16)};
    if (!symbol.address || strlen(rest) < sizeof " T x" - 1)
        return;
    bool is_code = strchr("tTwW", rest[1]);
    rest += strlen(" T ");
    const char *name = strsep(&rest, "\t\n");
    const char *object = rest && *rest == '[' ? strsep(&rest, "\n") : OBJECT_KERNEL;
    /* These name the padding before a function, and on Arm the kind of its instructions. */
    if (strncmp(name, "__pfx_", strlen("__pfx_")) == 0 || *name == '$')
        return;
    const struct kernel_symbol *last = table->length ? &table->symbols[table->length - 1] : NULL;
    if (!is_code && last && !last->name)
        return;
    bool same_object = last && strcmp(table->names.data + last->object, object) == 0;
    symbol.object = same_object ? last->object : add_name(table, object);
    symbol.name = is_code ? add_name(table, name) : 0;
    table->symbols =
        array_reserve(table->symbols, &table->capacity, table->length + 1, sizeof symbol);
    table->symbols[table->length++] = symbol;
}

/* Of several names for one address, a search finds the one that the file has last. */
static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left;
    const struct kernel_symbol *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->name, b->name);
}

/* The kernel's own symbols come first and in order. Those of modules mostly lie above them all. */
static void sort_symbols(const struct kallsyms *table)
{
    struct kernel_symbol *symbols = table->symbols;
    size_t in_place = table->length;
    for (size_t i = 1; i < table->length; i++) {
        if (compare_symbols(&symbols[i - 1], &symbols[i]) > 0)
            in_place = MIN(in_place, i);
        while (i >= in_place && in_place > 0 &&
               compare_symbols(&symbols[in_place - 1], &symbols[i]) > 0)
            in_place--;
    }
    qsort(symbols + in_place, table->length - in_place, sizeof *symbols, compare_symbols);
}

bool kallsyms_read(struct kallsyms *table, FILE *file)
{
    char line[1024];
    add_name(table, "");
    while (fgets(line, sizeof line, file))
        add_line(table, line);
    if (table->length > 0)
        sort_symbols(table);
    return table->length > 0;
}

void kallsyms_free(struct kallsyms *table)
{
    free(table->symbols);
    buffer_free(&table->names);
    map_free(&table->functions, entity_release_value);
    *table = (struct kallsyms){0};
}

struct entity *kallsyms_find(struct kallsyms *table, uint64_t address)
{
    size_t after =
        array_count_up_to(table->symbols, table->length, sizeof *table->symbols, address);
    const struct kernel_symbol *symbol = after > 0 ? &table->symbols[after - 1] : NULL;
    if (!symbol || !symbol->name || address - symbol->address >= FUNCTION_SIZE_MAX)
        return NULL;
    struct entity *function = map_get(&table->functions, symbol->address);
    if (!function) {
        const char *names = table->names.data;
        function = entity_new_function(names + symbol->name, names + symbol->object);
        map_put(&table->functions, symbol->address, function);
    }
    return function;
}

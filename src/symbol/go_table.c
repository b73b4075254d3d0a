#include "symbol/go_table.h"

#include "util/macros.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2 };

/* It bounds the time that a damaged table can take. */
enum { VALUE_BYTES_MAX = 1 << 20 };

struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count, text;
    uint64_t names, units, files, values, functions; /* offsets from this header */
};

struct index_entry {
    uint32_t start, description;
};

struct description {
    uint32_t start, name, arguments, defer_return, sizes, files, lines, data_count, unit;
};

static struct bytes from(struct bytes bytes, uint64_t offset)
{
    if (offset >= bytes.size)
        return (struct bytes){0};
    return (struct bytes){bytes.data + offset, bytes.size - (size_t)offset};
}

static bool read_at(struct bytes bytes, uint64_t offset, void *to, size_t size)
{
    bytes = from(bytes, offset);
    if (bytes.size < size)
        return false;
    memcpy(to, bytes.data, size);
    return true;
}

static const char *text_at(struct bytes bytes, uint64_t offset)
{
    bytes = from(bytes, offset);
    return bytes.size && bytes.data[0] && memchr(bytes.data, 0, bytes.size)
               ? (const char *)bytes.data
               : NULL;
}

bool go_table_open(struct go_table *table, struct bytes section)
{
    struct header header;
    if (!read_at(section, 0, &header, sizeof header) || header.pointer_size != 8 ||
        (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
        header.function_count >= from(section, header.functions).size / sizeof(struct index_entry))
        return false;
    *table = (struct go_table){
        .names = from(section, header.names),
        .units = from(section, header.units),
        .files = from(section, header.files),
        .values = from(section, header.values),
        .functions = from(section, header.functions),
        .count = header.function_count,
        .text = header.text,
        .instruction_size = header.instruction_size,
        .flags_offset = sizeof(struct description) + (header.magic == MAGIC_1_18 ? 1 : 5),
    };
    return true;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
    /* One more entry than there are functions marks the end of the last. */
    struct index_entry entry;
    struct index_entry found = {0};
    uint64_t after = 0;
    for (uint64_t high = table->count + 1; after < high;) {
        uint64_t middle = after + (high - after) / 2;
        if (!read_at(table->functions, middle * sizeof entry, &entry, sizeof entry))
            return false;
        if (table->text + entry.start <= address) {
            found = entry;
            after = middle + 1;
        } else {
            high = middle;
        }
    }
    struct description description;
    uint8_t flags;
    if (after == 0 || after > table->count ||
        !read_at(table->functions, found.description, &description, sizeof description) ||
        !read_at(table->functions, (uint64_t)found.description + table->flags_offset, &flags, 1))
        return false;
    *function = (struct go_function){.start = table->text + found.start,
                                     .name = text_at(table->names, description.name),
                                     .sizes = description.sizes,
                                     .files = description.files,
                                     .lines = description.lines,
                                     .unit = description.unit,
                                     .flags = flags};
    return function->name && function->sizes;
}

static bool next_number(struct bytes *bytes, uint32_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 32 && bytes->size > 0; shift += 7) {
        uint32_t byte = bytes->data[0];
        *bytes = from(*bytes, 1);
        *number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/*
 * A list of values has pairs of numbers: how the value changes, with the sign in the lowest bit,
 * and for how much code it then holds. Returns -1 if the list has no value for the address.
 */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
                        uint32_t list, uint64_t address)
{
    struct bytes bytes = from(table->values, list);
    bytes.size = MIN(bytes.size, VALUE_BYTES_MAX);
    uint32_t value = UINT32_MAX;
    uint32_t change;
    uint32_t length;
    for (uint64_t end = function->start; list != 0 && next_number(&bytes, &change) &&
                                         (change != 0 || end == function->start) &&
                                         next_number(&bytes, &length);) {
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += (uint64_t)length * table->instruction_size;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

/* The runtime does its own work on a system stack, which starts with one of these. */
static bool starts_system_stack(const char *name)
{
    return strcmp(name, "runtime.systemstack") == 0 || strcmp(name, "runtime.mcall") == 0 ||
           strcmp(name, "runtime.morestack") == 0;
}

struct frame_rule go_table_rule(const struct go_table *table, const struct go_function *function,
                                uint64_t address)
{
    /* The handler of signals is marked as a top frame too, but it interrupts other code. */
    if (strcmp(function->name, "runtime.sigtramp") == 0)
        return frame_rule_from_size(value_at(table, function, function->sizes, address));
    if ((function->flags & FLAG_TOP_FRAME) || starts_system_stack(function->name))
        return (struct frame_rule){.kind = RULE_OUTERMOST};
    if (function->flags & FLAG_WRITES_SP)
        return (struct frame_rule){.kind = RULE_DEAD_END};
    return frame_rule_from_size(value_at(table, function, function->sizes, address));
}

const char *go_table_line(const struct go_table *table, const struct go_function *function,
                          uint64_t address, uint32_t *line)
{
    int32_t file = value_at(table, function, function->files, address);
    int32_t number = value_at(table, function, function->lines, address);
    uint32_t name;
    if (file < 0 || number <= 0 ||
        !read_at(table->units, ((uint64_t)function->unit + (uint64_t)file) * sizeof name, &name,
                 sizeof name))
        return NULL;
    *line = (uint32_t)number;
    return text_at(table->files, name);
}

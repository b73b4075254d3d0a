#include "symbol/code_index.h"

#include <stdlib.h>

#include "symbol/demangle.h"
#include "symbol/jit_map.h"
#include "symbol/object_file.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/hash_map.h"
#include "util/text.h"

enum {
    CACHE_SET_BITS = 15,
    CACHE_WAYS = 2,
    RESIDENT_FILES = 112, /* the pages of all other files are released */
};

struct file {
    uint32_t number;
    struct object_file *object;
    struct jit_map *jit_map;
    uint32_t name_count;
    struct map by_address; /* the index of the name of each function in an ELF file */
    struct map by_text;    /* and of each source file or JIT function, by a hash of the name */
    bool is_resident;
};

struct code_index {
    const struct file_source *source;
    struct unwinder_status *status;
    struct replies *replies;
    struct map files;
    size_t debug_bytes;
    uint32_t resident[RESIDENT_FILES];
    size_t oldest_resident;
    /* A forgotten file's sites need not be removed, since its number is never used again. */
    struct code_site cache[1 << CACHE_SET_BITS][CACHE_WAYS];
};

struct code_index *code_index_new(const struct file_source *source, struct unwinder_status *status,
                                  struct replies *replies)
{
    struct code_index *index = xcalloc(1, sizeof *index);
    index->source = source;
    index->status = status;
    index->replies = replies;
    return index;
}

static void free_file(void *value)
{
    struct file *file = value;
    object_file_free(file->object);
    jit_map_free(file->jit_map);
    map_free(&file->by_address, NULL);
    map_free(&file->by_text, NULL);
    free(file);
}

void code_index_free(struct code_index *index)
{
    map_free(&index->files, free_file);
    free(index);
}

static void set_status(const struct code_index *index, uint32_t number)
{
    atomic_store(&index->status->file, number);
}

void code_index_forget(struct code_index *index, uint32_t number)
{
    struct file *file = map_get(&index->files, number);
    if (!file)
        return;
    map_remove(&index->files, number);
    free_file(file);
}

/* The caller must set the status back to FILE_NONE. */
static struct file *begin_reading(struct code_index *index, uint32_t number)
{
    set_status(index, number);
    struct file *file = map_get(&index->files, number);
    if (!file) {
        file = xcalloc(1, sizeof *file);
        file->number = number;
        map_put(&index->files, number, file);
    }
    return file;
}

static struct file *begin_reading_object(struct code_index *index, uint32_t number)
{
    struct file *file = begin_reading(index, number);
    if (!file->object)
        file->object = object_file_open(number, index->source, &index->debug_bytes);
    if (file->is_resident)
        return file;
    uint32_t *slot = &index->resident[index->oldest_resident++ % RESIDENT_FILES];
    struct file *oldest = map_get(&index->files, *slot);
    if (oldest && oldest->is_resident) {
        object_file_release_pages(oldest->object);
        oldest->is_resident = false;
    }
    *slot = number;
    file->is_resident = true;
    return file;
}

/* Returns the number of the name that has this key, or 0 if the file has too many names. */
static uint32_t number_name(struct file *file, struct map *names, uint64_t key, bool *is_new)
{
    *is_new = !map_get(names, key);
    if (*is_new && file->name_count == UNWIND_NAMES_MAX) {
        *is_new = false;
        return 0;
    }
    uint32_t number = (uint32_t)map_index(names, key, file->name_count) + 1;
    file->name_count += *is_new;
    return number;
}

static uint32_t name_function(struct code_index *index, struct file *file,
                              const struct function *function)
{
    bool is_new;
    uint64_t key = function->start << 1 | (function->name != NULL);
    uint32_t number = number_name(file, &file->by_address, key, &is_new);
    if (is_new) {
        char text[UNWIND_NAME_MAX + 1];
        demangle(function->name ? function->name : "", text);
        replies_add_name(index->replies,
                         &(struct name_reply){.file = file->number, .address = function->start},
                         text);
    }
    return number;
}

static uint32_t name_text(struct code_index *index, struct file *file, const char *text)
{
    bool is_new;
    if (!text || !text[0])
        return 0;
    uint32_t number = number_name(file, &file->by_text, text_hash(text), &is_new);
    if (is_new)
        replies_add_name(index->replies, &(struct name_reply){.file = file->number}, text);
    return number;
}

struct code_site *code_index_find(struct code_index *index, uint32_t number, uint64_t offset)
{
    struct code_site *set =
        index->cache[hash_mix(hash_mix(number, offset), 0) >> (64 - CACHE_SET_BITS)];
    for (size_t way = 0; way < CACHE_WAYS; way++)
        if (set[way].offset == offset && set[way].file == number)
            return &set[way];

    memmove(set + 1, set, (CACHE_WAYS - 1) * sizeof *set);
    *set = (struct code_site){.offset = offset, .file = number};
    struct file *file = begin_reading_object(index, number);
    struct function function;
    if (object_file_describe(file->object, offset, &function, &set->rule)) {
        set->name = name_function(index, file, &function);
        set->has_symbol = function.name != NULL;
    }
    set_status(index, FILE_NONE);
    return set;
}

void code_index_find_line(struct code_index *index, struct code_site *site)
{
    if (site->tried_line)
        return;
    struct file *file = begin_reading_object(index, site->file);
    uint32_t line = 0;
    site->source = name_text(index, file, object_file_line(file->object, site->offset, &line));
    site->line = site->source ? line : 0;
    site->tried_line = true;
    set_status(index, FILE_NONE);
}

bool code_index_step(struct code_index *index, const struct code_site *site,
                     const struct stack_copy *stack, struct registers *registers)
{
    if (site->rule.kind != RULE_EXPRESSIONS)
        return frame_step(&site->rule, stack, registers);
    struct file *file = begin_reading_object(index, site->file);
    bool stepped = object_file_step(file->object, site->offset, stack, registers);
    set_status(index, FILE_NONE);
    return stepped;
}

void code_index_update_jit_map(struct code_index *index, uint32_t number)
{
    struct file *file = begin_reading(index, number);
    if (!file->jit_map)
        file->jit_map = jit_map_new(number, index->source);
    jit_map_update(file->jit_map, clock_read(CLOCK_MONOTONIC));
    set_status(index, FILE_NONE);
}

uint32_t code_index_find_jit_name(struct code_index *index, uint32_t number, uint64_t address)
{
    struct file *file = map_get(&index->files, number);
    return name_text(index, file, jit_map_find(file->jit_map, address));
}

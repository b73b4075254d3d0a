#include "symbol/jit_map.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/macros.h"

enum { CHUNK_BYTES = 65536, TAIL_BYTES = 64, MEMORY_PER_FUNCTION = 64 };

struct range {
    uint64_t first;
    uint64_t last;
};

struct jit_function {
    struct range range;
    char name[];
};

struct jit_map {
    uint32_t number;
    const struct file_source *source;
    int fd;
    int64_t next_ask;
    struct stat seen;
    off_t offset;          /* up to which the file is read */
    bool is_within_line;   /* the next bytes are the rest of a line */
    char tail[TAIL_BYTES]; /* the bytes before `offset`, which change if the file is rewritten */
    void *functions;       /* a tree of tsearch, without overlaps */
    size_t memory;
};

struct jit_map *jit_map_new(uint32_t number, const struct file_source *source)
{
    struct jit_map *map = xmalloc(sizeof *map);
    *map = (struct jit_map){.number = number, .source = source, .fd = -1};
    return map;
}

void jit_map_free(struct jit_map *map)
{
    if (!map)
        return;
    file_close(&map->fd);
    tdestroy(map->functions, free);
    free(map);
}

/* Ranges that overlap count as equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return (a->first > b->last) - (a->last < b->first);
}

static struct jit_function *find_overlap(const struct jit_map *map, struct range range)
{
    struct jit_function **node = tfind(&range, &map->functions, compare_ranges);
    return node ? *node : NULL;
}

static void add_function(struct jit_map *map, struct range range, const char *name)
{
    for (struct jit_function *old; (old = find_overlap(map, range));) {
        tdelete(old, &map->functions, compare_ranges);
        map->memory -= MEMORY_PER_FUNCTION + strlen(old->name);
        free(old);
    }
    size_t length = strnlen(name, UNWIND_NAME_MAX);
    if (map->memory + MEMORY_PER_FUNCTION + length > JIT_MEMORY_MAX)
        return;
    struct jit_function *function = xcalloc(1, sizeof *function + length + 1);
    function->range = range;
    memcpy(function->name, name, length);
    map->memory += MEMORY_PER_FUNCTION + length;
    if (!tsearch(function, &map->functions, compare_ranges))
        out_of_memory();
}

/* Reads a hexadecimal number and the blanks after it. Java writes 0x before its numbers. */
static bool next_number(char **text, uint64_t *number)
{
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, text, 16);
    size_t blanks = strspn(*text, " \t");
    *text += blanks;
    return blanks > 0 && *number != UINT64_MAX;
}

static void parse_line(struct jit_map *map, char *line)
{
    uint64_t start;
    uint64_t size;
    if (next_number(&line, &start) && next_number(&line, &size) && line[0] && size > 0 &&
        size <= UINT32_MAX && start + size > start)
        add_function(map, (struct range){start, start + size - 1}, line);
}

/* Returns how many bytes it has used. The last line waits until it is finished. */
static size_t parse_chunk(struct jit_map *map, char *chunk, size_t size)
{
    size_t used = 0;
    for (char *end; (end = memchr(chunk + used, '\n', size - used));) {
        *end = '\0';
        if (!map->is_within_line)
            parse_line(map, chunk + used);
        map->is_within_line = false;
        used = (size_t)(end + 1 - chunk);
    }
    if (used > 0 || size < CHUNK_BYTES)
        return used;
    map->is_within_line = true;
    return size;
}

static void read_tail(const struct jit_map *map, char tail[TAIL_BYTES])
{
    off_t size = MIN(map->offset, TAIL_BYTES);
    memset(tail, 0, TAIL_BYTES);
    if (pread(map->fd, tail, (size_t)size, map->offset - size) != size)
        memset(tail, 0xff, TAIL_BYTES);
}

static void start_over(struct jit_map *map)
{
    tdestroy(map->functions, free);
    *map = (struct jit_map){
        .number = map->number, .source = map->source, .fd = map->fd, .next_ask = map->next_ask};
}

static void read_up_to(struct jit_map *map, off_t size)
{
    char chunk[CHUNK_BYTES];
    read_tail(map, chunk);
    if (memcmp(chunk, map->tail, TAIL_BYTES) != 0)
        start_over(map);
    if (size - map->offset > JIT_READ_MAX) {
        /* The lines that are left out may have replaced any function. */
        start_over(map);
        map->offset = size - JIT_READ_MAX;
        map->is_within_line = true;
    }
    for (size_t used = 1; used > 0 && map->offset < size; map->offset += (off_t)used) {
        ssize_t got = pread(map->fd, chunk, sizeof chunk, map->offset);
        used = got > 0 ? parse_chunk(map, chunk, (size_t)got) : 0;
    }
    read_tail(map, map->tail);
}

void jit_map_update(struct jit_map *map, int64_t time)
{
    /* A file that was deleted may have a successor. */
    if ((map->fd < 0 || map->seen.st_nlink == 0) && time >= map->next_ask) {
        map->next_ask = time + JIT_ASK_INTERVAL;
        int fd = file_source_open(map->source, map->number);
        if (fd >= 0) {
            file_close(&map->fd);
            map->fd = fd;
        }
    }
    struct stat now;
    if (map->fd < 0 || fstat(map->fd, &now) != 0 || !S_ISREG(now.st_mode))
        return;
    if (now.st_ino != map->seen.st_ino)
        start_over(map);
    if (now.st_size != map->seen.st_size || now.st_mtim.tv_sec != map->seen.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != map->seen.st_mtim.tv_nsec)
        read_up_to(map, now.st_size);
    map->seen = now;
}

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
    const struct jit_function *function = find_overlap(map, (struct range){address, address});
    return function ? function->name : NULL;
}

/*
 * Follows a perf-PID.map, to which a JIT compiler adds a line "START SIZE NAME" for each function.
 * A new function replaces the older ones that it overlaps. Other lines are passed over.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "symbol/file_source.h"
#include "util/clock.h"

enum {
    JIT_READ_MAX = 32 << 20,   /* of more new bytes than this, only the last are read */
    JIT_MEMORY_MAX = 32 << 20, /* for the functions of one map; further ones have no name */
    JIT_ASK_INTERVAL = 250 * MILLISECOND,
};

struct jit_map;

struct jit_map *jit_map_new(uint32_t number, const struct file_source *source);
void jit_map_free(struct jit_map *map);

/* Reads what is new in the file. If the file is missing, this asks for it again now and then. */
void jit_map_update(struct jit_map *map, int64_t time);

/* Returns the name of the function, which lasts until the next update, or NULL. */
const char *jit_map_find(const struct jit_map *map, uint64_t address);

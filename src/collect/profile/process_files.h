/*
 * Opens files as another process sees them, which in a container is not as pmctop does. That
 * process controls the paths, so each function checks what it has found before it opens it: a path
 * must not lead pmctop to a device, or the unwinder to a file that the process could not read.
 *
 * Each function returns a descriptor, or -1.
 */
#pragma once

#include "data/entity.h"

/* The file that is or was mapped at these addresses, even if it has been deleted or replaced. */
int process_open_mapped_file(const struct entity *process, uint64_t start, uint64_t end,
                             const char *path, uint64_t inode);

/* /tmp/perf-PID.map, in which a JIT compiler names its code. */
int process_open_jit_map(const struct entity *process);

/* A debug file, from the process's root or else from pmctop's. */
int process_open_by_build_id(const struct entity *process, const unsigned char *id, size_t size);

/* The debug file that the file `path` names in its .gnu_debuglink. */
int process_open_debug_link(const struct entity *process, const char *path, const char *link);

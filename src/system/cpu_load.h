/* How busy each CPU is, from /proc/stat: for the engines that do not count on CPUs. */
#pragma once

#include "system/procfs.h"

/* All zeros is one that has read nothing yet. */
struct cpu_load {
    struct cpu_reading *cpus; /* by number */
    size_t length;
    size_t capacity;
};

/*
 * Reads the CPUs' times and, unless `snapshot` is NULL, adds a row for each with its share of the
 * snapshot's duration since the last call. Returns false without memory.
 */
bool cpu_load_read(struct cpu_load *load, struct procfs *proc, struct snapshot *snapshot);
void cpu_load_free(struct cpu_load *load);

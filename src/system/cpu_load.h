/* Reads how busy each CPU is from /proc/stat, for the engines that do not count per CPU. */
#pragma once

#include "system/procfs.h"

/* A zeroed structure is ready for the first read. */
struct cpu_load {
    struct cpu_reading *cpus; /* indexed by CPU number */
    size_t length;
    size_t capacity;
};

/*
 * Reads the CPUs' times. Unless `snapshot` is NULL, it gets a row for each CPU. The row's CPU time
 * is the snapshot's duration times the CPU's busy share since the last call.
 */
void cpu_load_read(struct cpu_load *load, struct procfs *proc, struct snapshot *snapshot);
void cpu_load_free(struct cpu_load *load);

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
 * Reads the CPUs' times. Unless `snapshot` is NULL, it gets a row for each CPU, whose CPU time is
 * the share of the time since the last call for which that CPU was busy.
 */
bool cpu_load_read(struct cpu_load *load, struct procfs *proc, struct snapshot *snapshot);
void cpu_load_free(struct cpu_load *load);

/* Reads from /proc/stat what each CPU of the machine has done. */
#pragma once

#include "system/procfs.h"

struct cpu_load {
    struct procfs *proc;
    int fd;     /* stays open, so that a read is one system call */
    char *text; /* grows until it holds the lines of all CPUs */
    size_t size;
    struct machine_load since_boot; /* at the last read */
};

/* Begins the first interval. If the file cannot be read, the load is not known. */
void cpu_load_open(struct cpu_load *load, struct procfs *proc);
void cpu_load_close(struct cpu_load *load);

/* Ends an interval that lasted `duration`, and returns its load. The caller frees its CPUs. */
struct machine_load cpu_load_read(struct cpu_load *load, int64_t duration);

/* The ticks since boot in a text of /proc/stat. The caller frees its CPUs. */
struct machine_load cpu_load_parse(const char *text);

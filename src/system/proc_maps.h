/* Parses /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Executable memory, as that file or a record of the kernel describes it. */
struct mapped_range {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    dev_t device;
    uint64_t inode;   /* 0 if there is no file */
    const char *path; /* untrusted */
};

/* Returns false unless the line is one of executable memory. The path points into the line. */
bool proc_maps_parse_code(char *line, struct mapped_range *range);

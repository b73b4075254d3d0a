/* Reads the folders in which the kernel describes its PMUs. */
#pragma once

#include <dirent.h>
#include <stdint.h>

#include "util/error.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

/*
 * Most files are optional, so one that cannot be read is taken to be absent. A failure that says
 * nothing of the file is kept for sysfs_check. Set `devices`, and zero the rest.
 */
struct sysfs {
    const char *devices;
    struct error shortage;
};

/* Whether all that was read so far can be believed. */
bool sysfs_check(const struct sysfs *sysfs, struct error *error);

/* The first line of PMU/FOLDER/FILE. A folder of "." is the PMU's own. */
bool sysfs_read(struct sysfs *sysfs, const char *pmu, const char *folder, const char *file,
                char *text, size_t size);
bool sysfs_read_type(struct sysfs *sysfs, const char *pmu, uint32_t *type);

struct folder {
    struct dirent **entries;
    int length;
};

/* The names in PMU/FOLDER, in order. With "." for both, those of the PMUs. */
struct folder sysfs_list(struct sysfs *sysfs, const char *pmu, const char *folder);
void folder_free(struct folder folder);

/* Takes the next "3" or "0-7" of a list, as the kernel writes those of CPUs and of bits. */
bool sysfs_next_range(const char **list, unsigned long *first, unsigned long *last);

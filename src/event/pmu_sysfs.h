/* Reads the sysfs folders in which the kernel describes its PMUs. */
#pragma once

#include <dirent.h>
#include <stdint.h>

#include "util/error.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

/*
 * Most files are optional, so an unreadable file counts as absent. A lack of descriptors or memory
 * proves nothing about a file, and is kept for pmu_sysfs_check. Set `devices`, and zero the rest.
 */
struct pmu_sysfs {
    const char *devices;
    struct error shortage;
};

/* Fails if any read so far has failed for a lack of descriptors or memory. */
bool pmu_sysfs_check(const struct pmu_sysfs *sysfs, struct error *error);

/* Reads the first line of PMU/FOLDER/FILE. The folder "." is the PMU's own folder. */
bool pmu_sysfs_read(struct pmu_sysfs *sysfs, const char *pmu, const char *folder, const char *file,
                    char *text, size_t size);
bool pmu_sysfs_read_type(struct pmu_sysfs *sysfs, const char *pmu, uint32_t *type);

struct dir_list {
    struct dirent **entries;
    int length;
};

/* Lists PMU/FOLDER in alphabetical order. With "." for both, it lists the PMUs. */
struct dir_list pmu_sysfs_list(struct pmu_sysfs *sysfs, const char *pmu, const char *folder);
void pmu_sysfs_free_list(struct dir_list folder);

/* Parses the next "3" or "0-7" of a list of CPUs or of bits, and moves `*list` past it. */
bool pmu_sysfs_next_range(const char **list, unsigned long *first, unsigned long *last);

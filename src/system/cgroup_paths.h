/* Finds the paths of cgroups from the ids by which the kernel knows them. */
#pragma once

#include "util/hash_map.h"

struct cgroups {
    int root; /* the mount of the unified hierarchy, or -1 */
    char mount[64];
    bool has_v1; /* hierarchies of version 1 are in use, with or without the unified one */
    struct map paths;
};

void cgroups_init(struct cgroups *cgroups);

/* Turns off the lookup of ids if the unified hierarchy does not have this path. */
void cgroups_require(struct cgroups *cgroups, const char *path);
void cgroups_free(struct cgroups *cgroups);

/*
 * The path of a cgroup, valid until the next call. It is empty if the cgroup is gone, and NULL
 * without a unified hierarchy or without CAP_DAC_READ_SEARCH.
 */
const char *cgroups_path(struct cgroups *cgroups, uint64_t id);

/* Whether `path` is `top`, which has no slash at its end, or lies below it. */
bool cgroups_contain(const char *top, const char *path);

/* `path` without a leading mount point of cgroups, such as /sys/fs/cgroup. */
const char *cgroups_strip_mount(const char *path);

/* Whether any hierarchy has a cgroup with this path. True if none is mounted to look in. */
bool cgroups_may_exist(const char *path);

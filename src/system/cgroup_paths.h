/* The paths of cgroups, from the ids by which the kernel knows them. */
#pragma once

#include "util/hash_map.h"

struct cgroups {
    int root; /* the mount of the unified hierarchy, or -1 */
    char mount[64];
    bool has_older; /* hierarchies of version 1 are in use beside it, or in its place */
    struct map paths;
};

void cgroups_init(struct cgroups *cgroups);

/* If only an older hierarchy has this path, ids tell nothing from here on. */
void cgroups_require(struct cgroups *cgroups, const char *path);
void cgroups_free(struct cgroups *cgroups);

/*
 * Valid until the next call. Empty if the cgroup is gone. NULL if there is no unified hierarchy,
 * or without CAP_DAC_READ_SEARCH.
 */
const char *cgroups_path(struct cgroups *cgroups, uint64_t id);

/* Whether `path` is `top`, which has no slash at its end, or lies below it. */
bool cgroups_contain(const char *top, const char *path);

/* `path` without a leading mount point of cgroups, such as /sys/fs/cgroup. */
const char *cgroups_strip_mount(const char *path);

/* Whether any hierarchy has a cgroup with this path. True if none is mounted to look in. */
bool cgroups_may_exist(const char *path);

/* Finds where cgroups are mounted, and their paths from the ids by which the kernel knows them. */
#pragma once

#include <limits.h>

#include "system/procfs.h"
#include "util/hash_map.h"

struct cgroup_mount {
    int fd; /* its folder */
    bool is_v1;
    char root[PATH_MAX]; /* the path of the cgroup that is mounted; empty for "/" */
};

struct cgroup_paths {
    int root; /* the mount of the unified hierarchy, or -1 */
    char mount[64];
    bool has_v1; /* hierarchies of version 1 are in use, with or without the unified one */
    struct map paths;
};

void cgroup_paths_init(struct cgroup_paths *cgroups);

/* Turns off the lookup of ids if the unified hierarchy does not have this path. */
void cgroup_paths_require(struct cgroup_paths *cgroups, const char *path);
void cgroup_paths_free(struct cgroup_paths *cgroups);

/*
 * The path of a cgroup, valid until the next call. It is empty if the cgroup is gone, and NULL
 * without a unified hierarchy or without CAP_DAC_READ_SEARCH.
 */
const char *cgroup_paths_path(struct cgroup_paths *cgroups, uint64_t id);

/* Whether `path` is `top`, which has no slash at its end, or lies below it. */
bool cgroup_paths_contain(const char *top, const char *path);

/* `path` without a leading mount point of cgroups, such as /sys/fs/cgroup. */
const char *cgroup_paths_strip_mount(const char *path);

/* Whether any hierarchy has a cgroup with this path. True if none is mounted to look in. */
bool cgroup_paths_may_exist(const char *path);

/*
 * Copies a path from the text of /proc/PID/cgroup: that in the hierarchy of version 1 that has the
 * controller, or for "" that in the unified one. Returns false if the text has no such line.
 */
bool cgroup_paths_of_controller(const char *text, const char *controller, char *path, size_t size);

/* Opens the mount that shows most of a hierarchy, which is named as above. */
bool cgroup_paths_open_mount(struct procfs *proc, const char *controller,
                             struct cgroup_mount *mount);

/* Opens the folder of a cgroup in the hierarchy that has the controller, or returns -1. */
int cgroup_paths_open(struct procfs *proc, const char *controller, const char *path);

/* Reads the quotas of the cpu controller's cgroups, and the time for which they were throttled. */
#pragma once

#include "system/cgroup_paths.h"

enum {
    CPU_CGROUPS_MAX = 8192, /* that are remembered; half as many are listed at the start */
    CPU_CGROUP_DEPTH_MAX = 32,
};

/* What cpu.stat has. */
struct throttling {
    uint64_t periods; /* in which the cgroup ran */
    uint64_t throttled_periods;
    uint64_t time; /* summed over CPUs */
};

struct cpu_cgroup {
    struct cpu_cgroup *parent; /* NULL for the highest that is mounted */
    bool known;                /* its limit has been read */
    bool has_baseline;
    bool limited;
    int64_t limit; /* the last that it had, and its period */
    int64_t period;
    struct throttling totals;
    void *user; /* freed with the cgroup */
    char path[];
};

struct cpu_cgroups {
    struct cgroup_mount mount; /* its `fd` is -1 if the controller's hierarchy is not mounted */
    bool absent;               /* the kernel has no cpu controller */
    bool hides_ancestors;      /* the mount does not begin at the root of the hierarchy */
    bool listed_all;           /* so a cgroup that the start did not find has counted from 0 */
    struct map by_path;
};

/* Finds the hierarchy, and takes the baseline of each cgroup in it. */
void cpu_cgroups_open(struct cpu_cgroups *cgroups, struct procfs *proc);
void cpu_cgroups_close(struct cpu_cgroups *cgroups);

/* Reads nothing. Returns NULL if the path is outside the mount or too deep, or there is no room. */
struct cpu_cgroup *cpu_cgroups_get(struct cpu_cgroups *cgroups, const char *path);

/* If there is no room left, frees all cgroups and takes new baselines. */
void cpu_cgroups_make_room(struct cpu_cgroups *cgroups);

/*
 * Reads a cgroup's quota, and sets `increase` to the throttling since the last read. Returns false
 * if that is not known, usually because the cgroup is gone.
 */
bool cpu_cgroups_read(struct cpu_cgroups *cgroups, struct cpu_cgroup *cgroup,
                      struct throttling *increase);

/* The CPU quotas of cgroups in one interval, and the processes to which they applied. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The most quotas of one interval. */
enum { QUOTAS_MAX = 4096 };

/* A cgroup and all below it may together use `limit` of CPU time in each `period`. */
struct quota {
    char *cgroup; /* its path in the hierarchy of the cpu controller; untrusted bytes */
    int64_t limit;
    int64_t period;
};

/* The quota that throttled a process most, or else the tightest of those above it. */
struct quota_member {
    pid_t pid;
    uint32_t quota;     /* an index */
    uint64_t throttled; /* as in the row of the process */
};

/* All zeros is empty. */
struct quotas {
    size_t length;
    size_t capacity;
    struct quota *items;
    size_t member_count;
    size_t member_capacity;
    struct quota_member *members;
};

/* The limit as a number of CPUs. */
static inline double quota_cpus(const struct quota *quota)
{
    return (double)quota->limit / (double)quota->period;
}

/* Appends a copy of the quota, and returns its index. */
uint32_t quotas_add(struct quotas *quotas, const char *cgroup, int64_t limit, int64_t period);
void quotas_add_member(struct quotas *quotas, struct quota_member member);

/* Sorts the members by PID, which quotas_find requires. */
void quotas_seal(struct quotas *quotas);

/* Returns NULL if the process has no quota. */
const struct quota_member *quotas_find(const struct quotas *quotas, pid_t pid);

struct quotas quotas_copy(const struct quotas *quotas);
size_t quotas_bytes(const struct quotas *quotas);
void quotas_free(struct quotas *quotas);

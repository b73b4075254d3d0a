/*
 * A perf group of this process. The real kernel has the same group, with a dummy for each hardware
 * event. So it checks permissions, inherits, enables on exec, and keeps the time for which the
 * tasks ran. The simulator turns that time into counts.
 */
#pragma once

#include "claims.h"
#include "driver.h"

enum { DESCENDANTS_MAX = 64 };

struct member {
    int fd;
    struct perf_event_attr attr;
    struct hardware_event hardware; /* has no counters if it is a software event */
    uint64_t real_value;
    double value;
};

/* A task whose work the group counts. */
struct counted {
    struct task task;
    int64_t cpu_time; /* of a descendant, as far as it has been counted */
    double load_time; /* for which it has run as a fixed load */
};

struct group {
    struct group *next;
    pid_t tid; /* or -1 */
    int cpu;   /* or -1 */
    bool enabled;
    bool in_error;
    struct claim *claim; /* NULL while it has no hardware event */
    uint64_t real_time;
    double time_enabled;
    double time_running;
    struct counted target;
    size_t descendant_count;
    struct counted *descendants;
    size_t length;
    struct member members[2 * MEMBERS_MAX];
};

/* Returns 0, or the errno with which the kernel refuses the member. */
int group_add(struct group *group, const struct member *member);
void group_remove(struct group *group, int fd);
void group_set_enabled(struct group *group, bool enabled);

/* Follows the quotas above the processes that ran, and reads as few of their files as it can. */
#pragma once

#include "collect/quota/throttle_estimate.h"
#include "system/process_scope.h"

struct quota_tracker {
    struct cpu_cgroups cgroups;
    const struct scope *scope;
    uint64_t tick;
    int64_t elapsed; /* the sum of all intervals */
    int64_t interval;
    struct list in_use; /* the cgroups that were noted in this interval */
};

/*
 * In each interval, call these in the order in which they are declared. The `cgroup` is always that
 * of a process, and they also look at its ancestors.
 */
void quota_tracker_begin(struct quota_tracker *tracker, int64_t interval);

/* Notes waits. The files of a cgroup that is `watched` are read even if it has not waited. */
void quota_tracker_note(struct quota_tracker *tracker, struct cpu_cgroup *cgroup,
                        struct cgroup_waits waits, bool watched);

void quota_tracker_read(struct quota_tracker *tracker);

/* The part of a thread's wait that quotas imposed. `short_life` is 0, or how long it was runnable.
 */
struct count quota_tracker_throttled(const struct quota_tracker *tracker,
                                     const struct cpu_cgroup *cgroup, uint64_t wait,
                                     uint64_t short_life);

/* The cgroup whose quota throttled most, else the one with the tightest quota, else NULL. */
const struct cpu_cgroup *quota_tracker_strictest(const struct cpu_cgroup *cgroup);

/* Adds a process to the quotas of a snapshot, if it has a quota. */
void quota_tracker_publish(const struct cpu_cgroup *cgroup, struct quota_member member,
                           struct quotas *quotas);

/* After this, no pointer to a cgroup is valid. */
void quota_tracker_end(struct quota_tracker *tracker);

void quota_tracker_free(struct quota_tracker *tracker);

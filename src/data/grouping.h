/* What a row stands for. */
#pragma once

#include "data/snapshot.h"

enum grouping {
    GROUP_PROCESS,
    GROUP_THREAD,
    GROUP_COMMAND,
    GROUP_USER,
    GROUP_CGROUP,
    GROUP_CPU,
    GROUPINGS,
};

/* The name of each grouping. Returns NULL past the last. */
const char *grouping_name(size_t grouping);

static inline bool grouping_is_tasks(enum grouping grouping)
{
    return grouping <= GROUP_THREAD;
}

/* Whether its rows are sums of processes. */
static inline bool grouping_is_sums(enum grouping grouping)
{
    return grouping >= GROUP_COMMAND && grouping <= GROUP_CGROUP;
}

/* For such a grouping: the id of the group that a process is in. */
uint64_t grouping_key(enum grouping grouping, const struct entity *process);

/* And a task that stands for that group. Its name is the group's. NULL without memory. */
struct entity *grouping_new_entity(enum grouping grouping, const struct entity *process);

/*
 * The rows that a grouping other than by CPU is made from, in turn: those of the processes, but
 * for threads a split process's threads, and for sums a divided one's parts and those that
 * totals have dropped. `cursor` starts at 0. Returns NULL past the last.
 */
const struct row *grouping_next_row(enum grouping grouping, const struct snapshot *snapshot,
                                    size_t *cursor);

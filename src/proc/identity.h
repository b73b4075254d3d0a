/* Finds out who a process is: its user, command line and cgroup. */
#pragma once

#include "proc/scope.h"
#include "sample/task.h"
#include "util/map.h"

/* Longer command lines and cgroup paths are cut. */
enum { IDENTITY_TEXT_SIZE = 4096 };

/* A command line or a cgroup can change without notice, so they are read again after this time. */
#define IDENTITY_LIFETIME (5 * SECOND)

struct identifier {
    struct procfs *proc;
    int64_t boot_time; /* since the epoch; taken once, so that start times survive a clock jump */
    const struct scope *scope;
    struct map users; /* names, by uid */
};

void identifier_init(struct identifier *identifier, struct procfs *proc, const struct scope *scope);
void identifier_free(struct identifier *identifier);

/* A user's name, or else the number. NULL without memory. */
const char *identifier_user(struct identifier *identifier, uid_t uid);

/*
 * The task of a process as it is now; `previous` again, retained, if nothing has changed. What
 * can no longer be read is kept from `previous`, which may be NULL. Returns NULL without memory.
 */
struct task *identify_process(struct identifier *identifier, uint64_t id, pid_t pid, uid_t uid,
                              const struct procfs_stat *stat, struct task *previous,
                              struct task *parent);

/*
 * The parent of a process that started at `start`, retained: `known` unless that is NULL or came
 * later, or else what /proc tells. `previous` is the process's last task. NULL if it has none.
 */
struct task *identify_parent(struct identifier *identifier, pid_t ppid, int64_t start,
                             struct task *known, const struct task *previous);

/* Picks the path from the text of /proc/PID/cgroup, which it changes. One below `wanted` wins. */
const char *identity_parse_cgroup(char *text, const char *wanted);

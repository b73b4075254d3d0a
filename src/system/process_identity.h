/* Finds out who a process is: its name, user, parent and cgroup. */
#pragma once

#include "system/name_lookup.h"
#include "system/process_scope.h"

/* Longer cgroup paths are cut. */
enum { IDENTITY_TEXT_SIZE = 4096 };

/* A command line or a cgroup can change without notice, so they are read again after this time. */
#define IDENTITY_LIFETIME (5 * SECOND)

struct identifier {
    struct procfs *proc;
    int64_t boot_time; /* since the epoch; taken once, so that start times survive a clock jump */
    const struct scope *scope;
    struct names *names;
};

void identifier_init(struct identifier *identifier, struct procfs *proc, const struct scope *scope,
                     struct names *names);

/* The cgroup of a process, in `text`. Empty if it is unknown. */
const char *identify_cgroup(const struct identifier *identifier, pid_t pid,
                            char text[IDENTITY_TEXT_SIZE]);

/*
 * A task with the ids, name, cgroup and parent of `now`; `previous` again, retained, if those have
 * not changed. It asks for the rest as names_request does. Returns NULL without memory.
 */
struct entity *identifier_make_task(const struct identifier *identifier, struct entity now,
                                    struct entity *previous, bool alive);

/*
 * The task of a process as it is now; `previous` again, retained, if nothing has changed. What
 * can no longer be read is kept from `previous`, which may be NULL. Returns NULL without memory.
 */
struct entity *identify_process(struct identifier *identifier, uint64_t id, pid_t pid, uid_t uid,
                                const struct procfs_stat *stat, struct entity *previous,
                                struct entity *parent);

/*
 * The parent of a process that started at `start`, retained: `known` unless that is NULL or came
 * later, or else what /proc tells. `previous` is the process's last task. NULL if it has none.
 */
struct entity *identify_parent(struct identifier *identifier, pid_t ppid, int64_t start,
                               struct entity *known, const struct entity *previous);

/* Picks the path from the text of /proc/PID/cgroup, which it changes. One of the scope wins. */
const char *identity_parse_cgroup(char *text, const struct scope *scope);

/* Which processes a run counts. A process must match one value of each option that is given. */
#pragma once

#include "data/program_rules.h"
#include "system/orphans.h"
#include "system/procfs.h"

enum { SCOPE_LIST_MAX = 64, SCOPE_CGROUP_SIZE = 1024, SCOPE_CPUS_MAX = 8192 };

/* The name of a launched command's process until its exec. */
#define SCOPE_WAITING_NAME "pmctop: launch"

/* The names of pmctop's own children, which are none of a launched command's orphans, start so. */
#define SCOPE_HELPER_PREFIX "pmctop-"

/* All zeros is the whole machine. */
struct scope {
    pid_t *pids; /* -p */
    size_t pid_count;
    size_t pid_capacity;
    char names[SCOPE_LIST_MAX][PROGRAM_SIZE]; /* --name */
    size_t name_count;
    uid_t uids[SCOPE_LIST_MAX]; /* -u */
    size_t uid_count;
    char cgroups[SCOPE_LIST_MAX][SCOPE_CGROUP_SIZE]; /* -G: without a slash at the end */
    size_t cgroup_count;
    bool all_cgroups; /* -G has named the root, and so the others add nothing */
    bool by_cpu;      /* -C */
    uint8_t cpus[SCOPE_CPUS_MAX / 8];
    pid_t command;           /* a process that pmctop launched: count it and its descendants */
    struct orphans *orphans; /* of the command */
};

/* Each of these parses the value of one option. */
bool scope_add_pids(struct scope *scope, const char *list, struct error *error);
bool scope_add_names(struct scope *scope, const char *list, struct error *error);
bool scope_add_users(struct scope *scope, const char *list, struct error *error);
bool scope_add_cgroup(struct scope *scope, const char *path, struct error *error);
bool scope_add_cpus(struct scope *scope, const char *list, struct error *error);

bool scope_has_cpu(const struct scope *scope, unsigned cpu);

/* Whether a cgroup is one of those of -G, or below one. */
bool scope_has_cgroup(const struct scope *scope, const char *path);

/* Whether a PID can be counted; if not, the error says why. */
bool scope_check_pid(struct procfs *proc, pid_t pid, struct error *error);

/*
 * Tests the name, the user and the cgroup, all of which can change during a process's life. A
 * process is in scope if this admits it under its command or under its program.
 */
bool scope_admits(const struct scope *scope, const char *name, uid_t uid, const char *cgroup);

/* Whether this is the process of a launched command before its exec, whose work is not counted. */
bool scope_awaits_exec(const struct scope *scope, pid_t pid, const char *name);

/* Whether a child of pmctop with this name is the unwinder, before or after its exec. */
bool scope_is_own_helper(const char *name);

/* Whether the scope selects by name, user or cgroup. */
bool scope_is_selective(const struct scope *scope);

/* Whether every process is in scope, though perhaps only on some CPUs. */
bool scope_is_all_processes(const struct scope *scope);

void scope_free(struct scope *scope);

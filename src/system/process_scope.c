#include "system/process_scope.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/cgroup_paths.h"
#include "util/array.h"
#include "util/text.h"

bool scope_add_pids(struct scope *scope, const char *list, struct error *error)
{
    /* The kernel's PID_MAX_LIMIT. */
    enum { PID_MAX = 4 * 1024 * 1024 };
    size_t before = scope->pid_count;
    char item[32];
    while (text_next_item(&list, ", \t\n", item, sizeof item)) {
        uint64_t pid;
        if (item[strspn(item, "-0123456789")])
            return error_usage(error, "'%s' is not a PID; to count by name, use --name %s", item,
                               item);
        if (!text_to_unsigned(item, INT_MAX, &pid) || pid == 0)
            return error_usage(error, "'%s' is not a PID", item);
        if (pid > PID_MAX)
            return error_fail(error, "no process has the PID %s", item);
        scope->pids =
            array_reserve(scope->pids, &scope->pid_capacity, scope->pid_count + 1, sizeof(pid_t));
        scope->pids[scope->pid_count++] = (pid_t)pid;
    }
    return scope->pid_count > before || error_usage(error, "the list of PIDs is empty");
}

bool scope_add_names(struct scope *scope, const char *list, struct error *error)
{
    size_t before = scope->name_count;
    char name[PROGRAM_SIZE];
    for (size_t length; (length = text_next_item(&list, ",\n", name, sizeof name));) {
        if (length >= sizeof name)
            return error_usage(error, "a name is too long: the limit is %d bytes",
                               PROGRAM_SIZE - 1);
        if (scope->name_count == SCOPE_LIST_MAX)
            return error_usage(error, "too many names: the limit is %d", SCOPE_LIST_MAX);
        text_copy(scope->names[scope->name_count++], PROGRAM_SIZE, name);
    }
    return scope->name_count > before || error_usage(error, "the list of names is empty");
}

/* A number is a uid, and is not looked up: the directory server may be what is in trouble. */
static bool add_user(struct scope *scope, const char *user, struct error *error)
{
    uint64_t uid;
    if (!text_to_unsigned(user, UINT_MAX - 1, &uid)) {
        const struct passwd *entry = getpwnam(user);
        if (!entry)
            return error_usage(error, "no user is called '%s'; give a login name or a uid", user);
        uid = entry->pw_uid;
    }
    if (scope->uid_count == SCOPE_LIST_MAX)
        return error_usage(error, "too many users: the limit is %d", SCOPE_LIST_MAX);
    scope->uids[scope->uid_count++] = (uid_t)uid;
    return true;
}

bool scope_add_users(struct scope *scope, const char *list, struct error *error)
{
    size_t before = scope->uid_count;
    char user[LOGIN_NAME_MAX];
    while (text_next_item(&list, ",\n", user, sizeof user))
        if (!add_user(scope, user, error))
            return false;
    return scope->uid_count > before || error_usage(error, "the list of users is empty");
}

bool scope_add_cgroup(struct scope *scope, const char *path, struct error *error)
{
    if (!*path || strlen(path) + 1 >= SCOPE_CGROUP_SIZE)
        return error_usage(error, "a cgroup's path has from 1 to %d bytes", SCOPE_CGROUP_SIZE - 2);
    if (scope->cgroup_count == SCOPE_LIST_MAX)
        return error_usage(error, "too many cgroups: the limit is %d", SCOPE_LIST_MAX);
    const char *rest = cgroup_paths_strip_mount(path);
    char name[SCOPE_CGROUP_SIZE];
    char *cgroup = scope->cgroups[scope->cgroup_count];
    cgroup[0] = '\0';
    while (text_next_item(&rest, "/", name, sizeof name))
        text_append(cgroup, SCOPE_CGROUP_SIZE, "/%s", name);
    scope->all_cgroups |= !cgroup[0];
    scope->cgroup_count = scope->all_cgroups ? 0 : scope->cgroup_count + 1;
    return cgroup_paths_may_exist(cgroup) ||
           error_fail(error, "there is no cgroup %s; --columns +cgroup --format csv lists paths",
                      cgroup);
}

bool scope_has_cgroup(const struct scope *scope, const char *path)
{
    for (size_t i = 0; i < scope->cgroup_count; i++)
        if (cgroup_paths_contain(scope->cgroups[i], path))
            return true;
    return false;
}

/* Where numbers have gaps, the highest is above the number of CPUs. */
static bool cpu_exists(uint64_t cpu)
{
    char path[64];
    text_format(path, sizeof path, "/sys/devices/system/cpu/cpu%u", (unsigned)cpu);
    return access(path, F_OK) == 0;
}

static bool add_range(struct scope *scope, const char *item, struct error *error)
{
    char text[32];
    text_copy(text, sizeof text, item);
    char *dash = strchr(text, '-');
    if (dash)
        *dash = '\0';
    uint64_t first;
    uint64_t last;
    if (item[strspn(item, "-0123456789")])
        return error_usage(error, "'%s' is not a CPU; to count by name, use --name %s", item, item);
    if (!text_to_unsigned(text, SCOPE_CPUS_MAX - 1, &first) ||
        !text_to_unsigned(dash ? dash + 1 : text, SCOPE_CPUS_MAX - 1, &last) || last < first)
        return error_usage(error, "'%s' is not a CPU below %d, or a range such as 0-3", item,
                           SCOPE_CPUS_MAX);
    if (!cpu_exists(first) || !cpu_exists(last))
        return error_fail(error, "this machine has no CPU %u",
                          (unsigned)(cpu_exists(first) ? last : first));
    for (uint64_t cpu = first; cpu <= last; cpu++)
        scope->cpus[cpu / 8] |= (uint8_t)(1U << cpu % 8);
    scope->by_cpu = true;
    return true;
}

bool scope_add_cpus(struct scope *scope, const char *list, struct error *error)
{
    char item[32];
    while (text_next_item(&list, ", \t\n", item, sizeof item))
        if (!add_range(scope, item, error))
            return false;
    return scope->by_cpu || error_usage(error, "the list of CPUs is empty");
}

bool scope_has_cpu(const struct scope *scope, unsigned cpu)
{
    return !scope->by_cpu || (cpu < SCOPE_CPUS_MAX && scope->cpus[cpu / 8] & 1U << cpu % 8);
}

bool scope_check_pid(struct procfs *proc, pid_t pid, struct error *error)
{
    uint64_t group;
    struct procfs_stat stat;
    if (!procfs_read_status(proc, pid, "Tgid", &group) || !procfs_read_stat(proc, pid, 0, &stat)) {
        if (procfs_cpu_time(proc, pid) >= 0)
            return error_fail(error, "process %d is hidden by the hidepid option of /proc", pid);
        return error_fail(error, "no process has the PID %d", pid);
    }
    if ((pid_t)group != pid)
        return error_fail(error, "%d is a thread of process %d; use -H -p %d -F %d", pid,
                          (pid_t)group, (pid_t)group, pid);
    if (procfs_has_exited(&stat))
        return error_fail(error, "process %d has already exited", pid);
    return true;
}

bool scope_admits(const struct scope *scope, const char *name, uid_t uid, const char *cgroup)
{
    if (scope->cgroup_count > 0 && !scope_has_cgroup(scope, cgroup))
        return false;
    bool has_user = scope->uid_count == 0;
    for (size_t i = 0; i < scope->uid_count; i++)
        has_user |= scope->uids[i] == uid;
    bool has_name = scope->name_count == 0;
    for (size_t i = 0; i < scope->name_count; i++)
        has_name |= strcmp(scope->names[i], name) == 0;
    return has_user && has_name;
}

bool scope_awaits_exec(const struct scope *scope, pid_t pid, const char *name)
{
    return pid == scope->command && strcmp(name, SCOPE_WAITING_NAME) == 0;
}

bool scope_is_own_helper(const char *name)
{
    return strncmp(name, SCOPE_HELPER_PREFIX, strlen(SCOPE_HELPER_PREFIX)) == 0;
}

bool scope_is_selective(const struct scope *scope)
{
    return scope->uid_count > 0 || scope->name_count > 0 || scope->cgroup_count > 0;
}

bool scope_is_all_processes(const struct scope *scope)
{
    return scope->pid_count == 0 && !scope->command && !scope_is_selective(scope);
}

void scope_free(struct scope *scope)
{
    free(scope->pids);
    *scope = (struct scope){0};
}

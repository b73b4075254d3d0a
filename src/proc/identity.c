#include "proc/identity.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "proc/cgroups.h"
#include "util/clock.h"
#include "util/text.h"

void identifier_init(struct identifier *identifier, struct procfs *proc, const struct scope *scope)
{
    /* Start times come in hundredths of a second. Rounding to those makes runs agree. */
    int64_t boot = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME);
    *identifier = (struct identifier){
        .proc = proc, .boot_time = boot - boot % (10 * MILLISECOND), .scope = scope};
}

void identifier_free(struct identifier *identifier)
{
    map_free(&identifier->users, free);
}

const char *identifier_user(struct identifier *identifier, uid_t uid)
{
    char *name = map_get(&identifier->users, uid);
    if (name)
        return name;
    char storage[4096];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwuid_r(uid, &entry, storage, sizeof storage, &found);
    if (!found)
        text_format(storage, sizeof storage, "%u", uid);
    name = strdup(found ? found->pw_name : storage);
    if (name && map_put(&identifier->users, uid, name))
        return name;
    free(name);
    return NULL;
}

static void read_cmdline(struct procfs *proc, pid_t pid, char text[IDENTITY_TEXT_SIZE])
{
    ssize_t length = procfs_read(proc, pid, 0, "cmdline", text, IDENTITY_TEXT_SIZE);
    while (length > 0 && !text[length - 1])
        length--;
    for (ssize_t i = 0; i < length; i++)
        if (!text[i])
            text[i] = ' ';
}

const char *identity_parse_cgroup(char *text, const char *wanted)
{
    /* The unified hierarchy, unless the machine leaves it empty and uses the older ones. */
    const char *unified = "";
    const char *older = NULL;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(controllers + 1, ':') : NULL;
        if (!path)
            continue;
        if (*wanted && cgroups_contain(wanted, path + 1))
            return path + 1;
        if (path == controllers + 1)
            unified = path + 1;
        else if (strcmp(path + 1, "/") != 0 && (!older || strstr(line, ":name=systemd:")))
            older = path + 1;
    }
    return older && strlen(unified) <= 1 ? older : unified;
}

/* Empty if it is unknown. Hierarchies of version 1 show every exiting task as in their root. */
static const char *read_cgroup(const struct identifier *identifier, pid_t pid,
                               char text[IDENTITY_TEXT_SIZE])
{
    procfs_read(identifier->proc, pid, 0, "cgroup", text, IDENTITY_TEXT_SIZE);
    bool has_older = *text && *text != '0';
    const char *path = identity_parse_cgroup(text, identifier->scope->cgroup);
    struct procfs_stat after;
    bool hidden = has_older && strcmp(path, "/") == 0 &&
                  (!procfs_read_stat(identifier->proc, pid, 0, &after) || after.exiting);
    return hidden ? "" : path;
}

struct task *identify_process(struct identifier *identifier, uint64_t id, pid_t pid, uid_t uid,
                              const struct procfs_stat *stat, struct task *previous,
                              struct task *parent)
{
    char cmdline[IDENTITY_TEXT_SIZE] = "";
    char cgroups[IDENTITY_TEXT_SIZE];
    if (!stat->kernel_thread)
        read_cmdline(identifier->proc, pid, cmdline);

    struct task now = {
        .id = id,
        .pid = pid,
        .tid = pid,
        .ppid = stat->ppid,
        .uid = uid,
        .start_time = identifier->boot_time + stat->start,
        .name = stat->name,
        .cmdline = cmdline,
        .user = identifier_user(identifier, uid),
        .cgroup = read_cgroup(identifier, pid, cgroups),
        .parent = parent,
    };
    if (!now.user)
        return NULL;

    /* An exiting process has no command line. After an exec, the old one would be a lie. */
    if (previous && !*now.cmdline && strcmp(now.name, previous->name) == 0)
        now.cmdline = previous->cmdline;
    if (previous && (!*now.cgroup || stat->zombie))
        now.cgroup = previous->cgroup;
    now.outside = !scope_admits(identifier->scope, now.name, uid, now.cgroup);
    return previous && task_equal(&now, previous) ? task_retain(previous) : task_new_process(&now);
}

struct task *identify_parent(struct identifier *identifier, pid_t ppid, int64_t start,
                             struct task *known, const struct task *previous)
{
    if (known && known->start_time <= identifier->boot_time + start)
        return task_retain(known);
    struct task *old = previous && previous->ppid == ppid ? previous->parent : NULL;
    struct procfs_stat stat;
    struct procfs_owner owner;
    if (ppid > 0 && procfs_read_stat(identifier->proc, ppid, 0, &stat) && stat.start <= start &&
        procfs_read_owner(identifier->proc, ppid, &owner))
        return identify_process(identifier, 0, ppid, owner.uid, &stat, old, NULL);
    return old ? task_retain(old) : NULL;
}

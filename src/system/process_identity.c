#include "system/process_identity.h"

#include <string.h>

#include "util/clock.h"

void identifier_init(struct identifier *identifier, struct procfs *proc, const struct scope *scope,
                     struct names *names)
{
    /* Start times come in hundredths of a second. Rounding to those makes runs agree. */
    int64_t boot = proc->clock(CLOCK_REALTIME) - proc->clock(CLOCK_BOOTTIME);
    *identifier = (struct identifier){proc, boot - boot % (10 * MILLISECOND), scope, names};
}

const char *identity_parse_cgroup(char *text, const struct scope *scope)
{
    /* The unified hierarchy, unless the machine leaves it empty and uses the older ones. */
    const char *unified = "";
    const char *older = NULL;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(controllers + 1, ':') : NULL;
        if (!path)
            continue;
        if (scope_has_cgroup(scope, path + 1))
            return path + 1;
        if (path == controllers + 1)
            unified = path + 1;
        else if (strcmp(path + 1, "/") != 0 && (!older || strstr(line, ":name=systemd:")))
            older = path + 1;
    }
    return older && strlen(unified) <= 1 ? older : unified;
}

/* Hierarchies of version 1 show every exiting task as in their root. */
const char *identify_cgroup(const struct identifier *identifier, pid_t pid,
                            char text[IDENTITY_TEXT_SIZE])
{
    procfs_read(identifier->proc, pid, 0, "cgroup", text, IDENTITY_TEXT_SIZE);
    bool has_older = *text && *text != '0';
    const char *path = identity_parse_cgroup(text, identifier->scope);
    struct procfs_stat after;
    bool hidden = has_older && strcmp(path, "/") == 0 &&
                  (!procfs_read_stat(identifier->proc, pid, 0, &after) || after.exiting);
    return hidden ? "" : path;
}

struct entity *identifier_make_task(const struct identifier *identifier, struct entity now,
                                    struct entity *previous, bool alive)
{
    now.cmdline = now.user = "";
    now.outside = !scope_admits(identifier->scope, now.name, now.uid, now.cgroup);
    struct entity *task = previous && entity_equal(&now, previous) ? entity_retain(previous)
                                                                   : entity_new_process(&now);
    if (!task || names_request(identifier->names, task, previous, alive))
        return task;
    entity_release(task);
    return NULL;
}

struct entity *identify_process(struct identifier *identifier, uint64_t id, pid_t pid, uid_t uid,
                                const struct procfs_stat *stat, struct entity *previous,
                                struct entity *parent)
{
    char cgroups[IDENTITY_TEXT_SIZE];
    struct entity now = {
        .id = id,
        .pid = pid,
        .tid = pid,
        .ppid = stat->ppid,
        .uid = uid,
        .start_time = identifier->boot_time + stat->start,
        .name = stat->name,
        .cgroup = identify_cgroup(identifier, pid, cgroups),
        .parent = parent,
    };
    if (previous && (!*now.cgroup || stat->zombie))
        now.cgroup = previous->cgroup;
    return identifier_make_task(identifier, now, previous, !stat->kernel_thread);
}

struct entity *identify_parent(struct identifier *identifier, pid_t ppid, int64_t start,
                               struct entity *known, const struct entity *previous)
{
    if (known && known->start_time <= identifier->boot_time + start)
        return entity_retain(known);
    struct entity *old = previous && previous->ppid == ppid ? previous->parent : NULL;
    struct procfs_stat stat;
    struct procfs_owner owner;
    if (ppid > 0 && procfs_read_stat(identifier->proc, ppid, 0, &stat) && stat.start <= start &&
        procfs_read_owner(identifier->proc, ppid, &owner))
        return identify_process(identifier, 0, ppid, owner.uid, &stat, old, NULL);
    return old ? entity_retain(old) : NULL;
}

#include "system/process_identity.h"

#include <string.h>

#include "system/cgroup_paths.h"
#include "util/clock.h"

void identity_init(struct identity_reader *identity, struct procfs *proc, const struct scope *scope,
                   struct name_lookup *names)
{
    /* Start times come in hundredths of a second. Rounding the boot time alike makes runs agree. */
    int64_t boot = proc->clock(CLOCK_REALTIME) - proc->clock(CLOCK_BOOTTIME);
    *identity =
        (struct identity_reader){proc, procfs_round_start(boot), scope, names, .last_id = 0};
}

const char *identity_parse_cgroup(char *text, const struct scope *scope)
{
    /* The unified hierarchy wins, unless the machine leaves it empty and uses version 1. */
    const char *unified = "";
    const char *v1_path = NULL;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(controllers + 1, ':') : NULL;
        if (!path)
            continue;
        if (scope_has_cgroup(scope, path + 1))
            return path + 1;
        if (path == controllers + 1)
            unified = path + 1;
        else if (strcmp(path + 1, "/") != 0 && (!v1_path || strstr(line, ":name=systemd:")))
            v1_path = path + 1;
    }
    return v1_path && strlen(unified) <= 1 ? v1_path : unified;
}

/* Hierarchies of version 1 show every exiting task as in their root. */
const char *identity_read_cgroup(const struct identity_reader *identity, pid_t pid,
                                 char text[IDENTITY_TEXT_SIZE], char *cpu_cgroup)
{
    procfs_read(identity->proc, pid, 0, "cgroup", text, IDENTITY_TEXT_SIZE);
    bool has_v1 = *text && *text != '0';
    if (cpu_cgroup)
        cgroup_paths_of_controller(text, "cpu", cpu_cgroup, IDENTITY_TEXT_SIZE);
    const char *path = identity_parse_cgroup(text, identity->scope);
    struct procfs_stat after;
    bool hidden = has_v1 && strcmp(path, "/") == 0 &&
                  (!procfs_read_stat(identity->proc, pid, 0, &after) || after.exiting);
    if (hidden && cpu_cgroup)
        *cpu_cgroup = '\0';
    return hidden ? "" : path;
}

static bool admits_as(const struct scope *scope, const struct entity *process, const char *name)
{
    return name && scope_admits(scope, name, process->uid, process->cgroup);
}

static bool is_outside(const struct identity_reader *identity, const struct entity *process)
{
    const struct scope *scope = identity->scope;
    if (admits_as(scope, process, process->name))
        return false;
    const char *found = name_lookup_program(identity->names, process);
    return !admits_as(scope, process, found ? found : process->program);
}

bool identity_is_outdated(const struct identity_reader *identity, const struct entity *process)
{
    return identity->scope->name_count > 0 && process->outside != is_outside(identity, process);
}

static bool has_matched(const struct identity_reader *identity, const struct entity *process)
{
    bool matched = false;
    for (size_t i = 0; i < MATCHED_COMMANDS_MAX; i++)
        matched |= identity->matched_commands[i] == entity_label_hash(process, LABEL_COMMAND);
    return matched;
}

/* Any short process could be a script with any name, but doubting them all would say nothing. */
static bool may_match(const struct identity_reader *identity, const struct entity *process)
{
    const struct scope *scope = identity->scope;
    bool may = has_matched(identity, process);
    for (size_t i = 0; !may && i < scope->name_count; i++)
        may = program_rules_suggest(name_lookup_rules(identity->names), process->name,
                                    scope->names[i]);
    return may;
}

/* A parent outside the run has no id, and is never counted. */
static void await_program(struct identity_reader *identity, const struct entity *process)
{
    const struct scope *scope = identity->scope;
    if (!process->id || admits_as(scope, process, process->name) ||
        !admits_as(scope, process, scope->names[0]))
        return;
    name_lookup_await(identity->names, process);
    const char *program = name_lookup_program(identity->names, process);
    if (admits_as(scope, process, program) && !has_matched(identity, process))
        identity->matched_commands[identity->matched_count++ % MATCHED_COMMANDS_MAX] =
            entity_label_hash(process, LABEL_COMMAND);
    /* Only a kernel thread has a longer name of its own, and has no command line. */
    identity->in_doubt |= !program && strlen(process->program) <= COMMAND_LENGTH_MAX &&
                          is_outside(identity, process) && may_match(identity, process);
}

struct entity *identity_make_entity(struct identity_reader *identity, struct entity now,
                                    struct entity *previous, bool alive)
{
    now.cmdline = now.user = "";
    if (!now.program && previous && strcmp(previous->name, now.name) == 0)
        now.program = previous->program;
    now.outside |= !admits_as(identity->scope, &now, now.name);
    struct entity *entity = previous && entity_matches(previous, &now) ? entity_retain(previous)
                                                                       : entity_new_process(&now);
    name_lookup_request(identity->names, entity, previous, alive);
    if (identity->scope->name_count > 0)
        await_program(identity, entity);
    if (!identity_is_outdated(identity, entity))
        return entity;
    now.outside = !entity->outside;
    struct entity *corrected = entity_new_process(&now);
    name_lookup_request(identity->names, corrected, entity, alive);
    entity_release(entity);
    return corrected;
}

static struct entity *read_process(struct identity_reader *identity, uint64_t id, pid_t pid,
                                   uid_t uid, const struct procfs_stat *stat,
                                   struct entity *previous, struct entity *parent)
{
    char cgroups[IDENTITY_TEXT_SIZE];
    char cpu_cgroup[IDENTITY_TEXT_SIZE];
    struct entity now = {
        .id = id,
        .pid = pid,
        .tid = pid,
        .ppid = stat->ppid,
        .uid = uid,
        .start_time = identity->boot_time + stat->start,
        .name = stat->name,
        .cgroup = identity_read_cgroup(identity, pid, cgroups, cpu_cgroup),
        .cpu_cgroup = stat->exiting ? "" : cpu_cgroup,
        .parent = parent,
    };
    if (previous && (!*now.cgroup || stat->zombie))
        now.cgroup = previous->cgroup;
    return identity_make_entity(identity, now, previous, !stat->kernel_thread);
}

struct entity *identity_of_parent(struct identity_reader *identity, pid_t ppid, int64_t start,
                                  struct entity *known, const struct entity *previous)
{
    if (known && known->start_time <= identity->boot_time + start)
        return entity_retain(known);
    struct entity *old = previous && previous->ppid == ppid ? previous->parent : NULL;
    struct procfs_stat stat;
    struct procfs_owner owner;
    if (ppid > 0 && procfs_read_stat(identity->proc, ppid, 0, &stat) && stat.start <= start &&
        procfs_read_owner(identity->proc, ppid, &owner))
        return read_process(identity, 0, ppid, owner.uid, &stat, old, NULL);
    return old ? entity_retain(old) : NULL;
}

struct entity *identity_of_process(struct identity_reader *identity, uint64_t id, pid_t pid,
                                   uid_t uid, const struct procfs_stat *stat,
                                   struct entity *previous, struct entity *known_parent)
{
    struct entity *parent =
        identity_of_parent(identity, stat->ppid, stat->start, known_parent, previous);
    struct entity *entity = read_process(identity, id, pid, uid, stat, previous, parent);
    entity_release(parent);
    return entity;
}

struct entity *identity_update_thread(const struct identity_reader *identity,
                                      struct entity **thread, struct entity *process, uint64_t id,
                                      pid_t tid, int64_t start, const char *name)
{
    return entity_update_thread(thread, process, id, tid, identity->boot_time + start,
                                tid == process->pid ? process->name : name);
}

#include "collect/profile/sampled_processes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "util/alloc.h"
#include "util/text.h"

/* The collectors of processes count their ids up from 1, and a recording takes 39 bits. */
#define FIRST_ID (UINT64_C(1) << 38)

#define EXITED_LIFETIME SECOND
#define UNUSED_LIFETIME MINUTE
#define NAMES_LIFETIME SECOND
#define UNWANTED_LIFETIME (50 * MILLISECOND)

/* Reading /proc/PID/maps takes a lock that the process needs too, so it must stay rare. */
#define MAPS_INTERVAL SECOND

void sampled_processes_init(struct sampled_processes *table, struct procfs *proc,
                            const struct scope *scope, struct code_files *files)
{
    *table = (struct sampled_processes){
        .files = files, .usual_cgroup = "", .now = clock_read(CLOCK_MONOTONIC)};
    identity_init(&table->identity, proc, scope, NULL);
}

static void free_process(void *argument)
{
    struct sampled_process *process = argument;
    entity_release(process->entity);
    address_space_free(&process->space);
    free(process);
}

void sampled_processes_free(struct sampled_processes *table)
{
    map_free(&table->by_pid, free_process);
    name_lookup_free(table->identity.names);
}

static struct sampled_process *find(const struct sampled_processes *table, pid_t pid)
{
    return map_get(&table->by_pid, (uint64_t)pid);
}

static void set_entity(struct sampled_process *process, const struct entity *changed)
{
    struct entity *old = process->entity;
    if (old && entity_matches(old, changed))
        return;
    struct entity fields = entity_fields(changed);
    if (old && strcmp(old->name, changed->name) != 0) {
        fields.program = NULL;
        process->named_at = 0;
    }
    if (old && strcmp(old->cgroup, changed->cgroup) != 0)
        fields.container = NULL;
    process->entity = entity_new_process(&fields);
    entity_release(old);
}

/* Makes a process new, and keeps only the number under which the unwinder knows it. */
static struct sampled_process *renew(struct sampled_processes *table, struct entity from)
{
    struct sampled_process *process = find(table, from.pid);
    if (!process) {
        process = xcalloc(1, sizeof *process);
        process->space_number = ++table->last_space;
        map_put(&table->by_pid, (uint64_t)from.pid, process);
    }
    /* An id depends only on the task, so that it stays the same if the process is met again. */
    from.id = FIRST_ID | hash_mix((uint64_t)from.start_time, (uint64_t)from.pid) % FIRST_ID;
    from.tid = from.pid;
    set_entity(process, &from);
    address_space_free(&process->space);
    *process = (struct sampled_process){process->entity, .last_used = table->now,
                                        .space_number = process->space_number};
    return process;
}

static void look_up_names(struct sampled_processes *table, struct sampled_process *process)
{
    const struct entity *named =
        name_lookup_now(table->identity.names, process->entity, &process->awaits_name);
    struct entity now = entity_fields(process->entity);
    now.program = named->program;
    now.container = named->container;
    set_entity(process, &now);
    if (!process->awaits_name)
        process->named_at = table->now;
    else if (!process->named_at && !table->is_wanted(table->context, process->entity))
        table->identity.in_doubt = true;
}

/* /proc is ahead of the records, so the name of a young process comes only from the records. */
static void identify(struct sampled_processes *table, struct sampled_process *process)
{
    struct entity now = entity_fields(process->entity);
    struct procfs_stat stat;
    struct procfs_owner owner;
    char cgroups[IDENTITY_TEXT_SIZE];
    if (process->identified_at && procfs_read_stat(table->identity.proc, now.pid, 0, &stat))
        now.name = stat.name;
    if (procfs_read_owner(table->identity.proc, now.pid, &owner)) {
        const char *cgroup = identity_read_cgroup(&table->identity, now.pid, cgroups, NULL);
        now.uid = owner.uid;
        now.cgroup = *cgroup ? cgroup : now.cgroup;
    }
    set_entity(process, &now);
    process->identified_at = table->now;
    if (table->identity.names && table->now - process->named_at > NAMES_LIFETIME)
        look_up_names(table, process);
}

/* `parent` may be NULL. */
static struct sampled_process *add_from_proc(struct sampled_processes *table, pid_t pid,
                                             const struct procfs_stat *stat,
                                             const struct sampled_process *parent)
{
    struct sampled_process *process =
        renew(table, (struct entity){.name = stat->name,
                                     .cmdline = "",
                                     .user = "",
                                     .cgroup = table->usual_cgroup,
                                     .uid = (uid_t)-1,
                                     .pid = pid,
                                     .ppid = stat->ppid,
                                     .start_time = table->identity.boot_time + stat->start,
                                     .parent = parent ? parent->entity : NULL});
    identify(table, process);
    return process;
}

/* Also adds the ancestors that are not known, which say whether the process is in a subtree. */
static struct sampled_process *find_or_add(struct sampled_processes *table, pid_t pid)
{
    pid_t pids[ANCESTORS_MAX];
    struct procfs_stat stats[ANCESTORS_MAX];
    size_t unknown = 0;
    struct sampled_process *process;
    for (; !(process = find(table, pid)) && pid > 0 && unknown < ANCESTORS_MAX; unknown++) {
        if (!procfs_read_stat(table->identity.proc, pid, 0, &stats[unknown]))
            stats[unknown] = (struct procfs_stat){.name = "[unknown]"};
        pids[unknown] = pid;
        pid = stats[unknown].ppid;
    }
    while (unknown-- > 0)
        process = add_from_proc(table, pids[unknown], &stats[unknown], process);
    return process;
}

struct sampled_process *sampled_processes_get(struct sampled_processes *table, pid_t pid)
{
    struct sampled_process *process = find_or_add(table, pid);
    int64_t lifetime = table->identity_matters ? IDENTITY_LIFETIME : MINUTE;
    if (!process->identified_at || table->now - process->identified_at > lifetime)
        identify(table, process);
    process->last_used = table->now;
    return process;
}

/* The kernel has no record for a change of user or cgroup, which can make a process wanted. */
struct sampled_process *sampled_processes_get_wanted(struct sampled_processes *table, pid_t pid)
{
    struct sampled_process *process = sampled_processes_get(table, pid);
    if (table->is_wanted(table->context, process->entity))
        return process;
    if (table->now - process->identified_at >= UNWANTED_LIFETIME) {
        identify(table, process);
        if (table->is_wanted(table->context, process->entity))
            return process;
    }
    table->identity.in_doubt |= process->awaits_name && !process->named_at;
    return NULL;
}

static void add_range(struct sampled_processes *table, struct sampled_process *process,
                      const struct mapped_range *range)
{
    uint32_t file = code_files_add(table->files, process->entity, range);
    address_space_add(&process->space,
                      (struct code_mapping){range->start, range->end, range->offset, file, 0});
    process->known_to = 0;
}

static void read_maps(struct sampled_processes *table, struct sampled_process *process)
{
    char line[2 * IDENTITY_TEXT_SIZE];
    struct mapped_range range;
    text_format(line, sizeof line, "/proc/%d/maps", process->entity->pid);
    FILE *maps = fopen(line, "re");
    table->maps_denied |= !maps && errno == EACCES && process->space.length == 0;
    process->mapped_at = table->now;
    process->is_stale &= !maps && errno == EMFILE;
    if (!maps)
        return;
    while (fgets(line, sizeof line, maps))
        if (proc_maps_parse_code(line, &range))
            add_range(table, process, &range);
    fclose(maps);
}

const struct code_mapping *sampled_processes_locate(struct sampled_processes *table,
                                                    struct sampled_process *process,
                                                    uint64_t address)
{
    const struct code_mapping *mapping = address_space_find(&process->space, address);
    bool is_trusted = mapping && !process->is_stale;
    if (process->mapped_at && (is_trusted || table->now - process->mapped_at < MAPS_INTERVAL))
        return mapping;
    read_maps(table, process);
    return address_space_find(&process->space, address);
}

static void follow_fork(struct sampled_processes *table, const struct task_record *record)
{
    if (record->pid == record->parent_pid || (pid_t)record->pid <= 0 ||
        (pid_t)record->parent_pid <= 0)
        return;
    struct sampled_process *parent = sampled_processes_get(table, (pid_t)record->parent_pid);
    if (!parent->mapped_at && table->is_wanted(table->context, parent->entity))
        read_maps(table, parent);
    struct entity from = entity_fields(parent->entity);
    from.pid = (pid_t)record->pid;
    from.ppid = parent->entity->pid;
    from.parent = parent->entity;
    from.start_time =
        clock_read(CLOCK_REALTIME) - table->now + (int64_t)record_time(&record->header);
    struct sampled_process *child = renew(table, from);
    child->space = address_space_copy(&parent->space);
    child->mapped_at = parent->mapped_at;
    child->is_stale = parent->is_stale;
}

static void follow_comm(struct sampled_processes *table, const struct comm_record *record)
{
    if (record->pid != record->tid || (pid_t)record->pid <= 0)
        return;
    struct sampled_process *process = find_or_add(table, (pid_t)record->pid);
    struct entity renamed = entity_fields(process->entity);
    renamed.name = record->name;
    renamed.program = NULL;
    process->named_at = 0;
    set_entity(process, &renamed);
    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        address_space_free(&process->space);
        process->mapped_at = table->now;
        process->identified_at = 0;
        process->jit_map = FILE_NONE;
        process->known_to = 0;
    }
}

static void follow_mmap(struct sampled_processes *table, const struct mmap_record *record)
{
    pid_t pid = (pid_t)record->pid;
    if (pid <= 0)
        return;
    struct sampled_process *process = find_or_add(table, pid);
    if (table->is_wanted(table->context, process->entity) ||
        sampled_processes_get_wanted(table, pid))
        add_range(table, process,
                  &(struct mapped_range){record->address, record->address + record->length,
                                         record->offset, makedev(record->major, record->minor),
                                         record->inode, record->path});
    else
        process->mapped_at = 0;
}

static void follow_exit(const struct sampled_processes *table, const struct task_record *record)
{
    struct sampled_process *process = find(table, (pid_t)record->pid);
    if (process && record->pid == record->tid) {
        process->exited = true;
        process->last_used = table->now;
    }
}

void sampled_processes_follow(struct sampled_processes *table,
                              const struct perf_event_header *record)
{
    const void *whole = record;
    if (record->type == PERF_RECORD_FORK)
        follow_fork(table, whole);
    else if (record->type == PERF_RECORD_COMM)
        follow_comm(table, whole);
    else if (record->type == PERF_RECORD_MMAP2)
        follow_mmap(table, whole);
    else if (record->type == PERF_RECORD_EXIT)
        follow_exit(table, whole);
}

void sampled_processes_distrust_mappings(struct sampled_processes *table)
{
    struct list all = map_values(&table->by_pid);
    for (size_t i = 0; i < all.length; i++)
        ((struct sampled_process *)all.items[i])->is_stale = true;
    list_free(&all);
}

/* Asking for the CPU time is the cheapest way to find an exit of which no record came. */
static bool has_expired(const struct sampled_processes *table,
                        const struct sampled_process *process)
{
    int64_t unused = table->now - process->last_used;
    return unused >= UNUSED_LIFETIME ||
           (unused >= EXITED_LIFETIME &&
            (process->exited || procfs_cpu_time(table->identity.proc, process->entity->pid) < 0));
}

void sampled_processes_expire(struct sampled_processes *table,
                              void (*forget)(void *context, uint32_t number), void *context)
{
    struct list all = map_values(&table->by_pid);
    for (size_t i = 0; i < all.length; i++) {
        struct sampled_process *process = all.items[i];
        if (has_expired(table, process)) {
            forget(context, process->space_number);
            map_remove(&table->by_pid, (uint64_t)process->entity->pid);
            free_process(process);
            continue;
        }
        code_files_mark_used(table->files, process->jit_map);
        for (size_t m = 0; m < process->space.length; m++)
            code_files_mark_used(table->files, process->space.mappings[m].file);
    }
    list_free(&all);
}

#include "collect/bpf/process_table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

void roster_init(struct roster *roster, const struct collector_setup *setup, const struct run *run)
{
    *roster = (struct roster){.proc = setup->proc, .scope = setup->scope, .run = run};
    roster->opened = roster->now = clock_read(CLOCK_BOOTTIME);
    roster->watches_cgroups = setup->detail.cgroups || setup->scope->cgroup_count > 0;
    identifier_init(&roster->identifier, setup->proc, setup->scope, setup->names);
    cgroups_init(&roster->cgroups);
    for (size_t i = 0; i < setup->scope->cgroup_count; i++)
        cgroups_require(&roster->cgroups, setup->scope->cgroups[i]);
}

static void free_strand(void *strand)
{
    entity_release(((struct strand *)strand)->task);
    free(strand);
}

void roster_drop_strand(struct member *member, struct strand *strand)
{
    map_remove(&member->strands, (uint64_t)strand->tid);
    free_strand(strand);
}

/* Of the threads that ran, frees those that have exited or whose tid another has taken. */
static void restart_strands(const struct roster *roster, struct member *member)
{
    for (size_t i = 0; i < member->ran.length; i++) {
        struct strand *strand = member->ran.items[i];
        bool listed = map_get(&member->strands, (uint64_t)strand->tid) == strand;
        strand->ran = false;
        strand->cpus = (struct cpu_mask){0};
        memset(strand->counts, 0, roster->run->event_count * sizeof strand->counts[0]);
        if (listed && strand->exited)
            map_remove(&member->strands, (uint64_t)strand->tid);
        if (!listed || strand->exited)
            free_strand(strand);
    }
    member->ran.length = 0;
}

static void set_counted(struct roster *roster, struct member *member, bool counted)
{
    roster->counted = roster->counted + counted - member->counted;
    member->counted = counted;
}

/* It has no thread in its list of those that ran. */
static void free_member(void *argument)
{
    struct member *member = argument;
    map_free(&member->strands, free_strand);
    list_free(&member->ran);
    rows_free(&member->parts);
    entity_release(member->task);
    free(member);
}

static void forget_all(struct roster *roster, const struct list *members)
{
    for (size_t i = 0; i < members->length; i++) {
        struct member *member = members->items[i];
        if (map_get(&roster->members, (uint64_t)member->pid) == member)
            map_remove(&roster->members, (uint64_t)member->pid);
        set_counted(roster, member, false);
        free_member(member);
    }
}

void roster_free(struct roster *roster)
{
    roster_restart(roster);
    roster_restart(roster);
    map_free(&roster->members, free_member);
    list_free(&roster->active);
    list_free(&roster->buried);
    cgroups_free(&roster->cgroups);
}

static struct member *add(struct roster *roster, pid_t pid)
{
    struct member *member = xcalloc(1, sizeof *member);
    if (!member || !map_put(&roster->members, (uint64_t)pid, member)) {
        free(member);
        roster->out_of_memory = true;
        return NULL;
    }
    member->pid = pid;
    member->id = ++roster->last_id;
    member->parts.events = roster->run->event_count;
    member->named = roster->scope->pid_count > 0;
    member->scan = roster->scans;
    set_counted(roster, member, !scope_is_selective(roster->scope));
    return member;
}

static void set_task(struct roster *roster, struct member *member, struct entity *task)
{
    entity_release(member->task);
    member->task = task;
    member->identified_at = roster->now;
    set_counted(roster, member,
                !member->exited &&
                    scope_admits(roster->scope, task->name, task->uid, task->cgroup));
}

static bool is_recent(const struct roster *roster, const struct member *member)
{
    return member->task && roster->now - member->identified_at <= IDENTITY_LIFETIME;
}

static struct entity *parent_of(struct roster *roster, const struct member *member, pid_t ppid,
                                int64_t start)
{
    const struct member *parent = map_get(&roster->members, (uint64_t)ppid);
    return identify_parent(&roster->identifier, ppid, start, parent ? parent->task : NULL,
                           member->task);
}

static bool read_member(const struct roster *roster, const struct member *member,
                        struct procfs_stat *stat)
{
    return !member->exited && procfs_read_stat(roster->proc, member->pid, 0, stat) &&
           !(stat->zombie && stat->threads == 1) &&
           (!member->task ||
            member->task->start_time == roster->identifier.boot_time + stat->start);
}

static bool describe(struct roster *roster, struct member *member, struct procfs_stat *stat)
{
    struct procfs_owner owner;
    if (!procfs_read_owner(roster->proc, member->pid, &owner))
        return false;
    /* The kernel's workers have a longer name in /proc than the one that their slices carry. */
    if (stat->kernel_thread && member->task)
        text_copy(stat->name, sizeof stat->name, member->task->name);
    struct entity *parent = parent_of(roster, member, stat->ppid, stat->start);
    struct entity *task = identify_process(&roster->identifier, member->id, member->pid, owner.uid,
                                           stat, member->task, parent);
    entity_release(parent);
    if (task)
        set_task(roster, member, task);
    roster->out_of_memory |= !task;
    return task != NULL;
}

/* From the oldest down, so that each finds its parent's task. */
static void describe_ancestors(struct roster *roster, pid_t parent)
{
    struct member *line[LINEAGE_MAX];
    struct procfs_stat stat;
    size_t length = 0;
    for (struct member *member;
         length < LINEAGE_MAX && (member = map_get(&roster->members, (uint64_t)parent)) &&
         !is_recent(roster, member) && read_member(roster, member, &stat);
         parent = stat.ppid)
        line[length++] = member;
    while (length-- > 0)
        if (read_member(roster, line[length], &stat))
            describe(roster, line[length], &stat);
}

bool roster_describe(struct roster *roster, struct member *member, struct procfs_stat *stat)
{
    if (!read_member(roster, member, stat))
        return false;
    /* A full map can have lost the slices that would have told of a new name. */
    if (is_recent(roster, member) &&
        (stat->kernel_thread || strcmp(member->task->name, stat->name) == 0))
        return true;
    describe_ancestors(roster, stat->ppid);
    return describe(roster, member, stat);
}

struct member *roster_list(struct roster *roster, pid_t pid)
{
    struct member *member = map_get(&roster->members, (uint64_t)pid);
    if (!member && pid != getpid())
        member = add(roster, pid);
    if (!member)
        return NULL;
    member->scan = roster->scans;
    /* Otherwise a process costs no file until it runs. */
    struct procfs_stat stat;
    if (!member->task &&
        (member->named || pid == roster->scope->command || scope_is_selective(roster->scope)))
        roster_describe(roster, member, &stat);
    return member;
}

static void on_pid(pid_t pid, void *context)
{
    struct roster *roster = context;
    if (!roster->scope->command || map_get(&roster->members, (uint64_t)pid))
        roster_list(roster, pid);
}

void roster_scan(struct roster *roster)
{
    struct list gone = {0};
    roster->scans++;
    if (!procfs_list(roster->proc, 0, on_pid, roster))
        return;
    for (size_t i = 0; i < roster->members.capacity; i++) {
        struct member *member = roster->members.slots[i].value;
        if (member && !member->active && !member->exited && member->scan != roster->scans)
            roster->out_of_memory |= !list_add(&gone, member);
    }
    forget_all(roster, &gone);
    list_free(&gone);
}

void roster_activate(struct roster *roster, struct member *member)
{
    if (member->active)
        return;
    member->active = list_add(&roster->active, member);
    roster->out_of_memory |= !member->active;
}

void roster_mark_exited(struct roster *roster, struct member *member)
{
    if (member->exited)
        return;
    roster_activate(roster, member);
    member->exited = member->active;
    set_counted(roster, member, false);
}

static int64_t as_in_proc(uint64_t start)
{
    return (int64_t)start - (int64_t)start % (10 * MILLISECOND);
}

static bool is_same_process(const struct roster *roster, const struct member *member,
                            uint64_t start)
{
    if (member->start)
        return member->start == start;
    return !member->task ||
           member->task->start_time == roster->identifier.boot_time + as_in_proc(start);
}

/*
 * CPUs are flushed one by one, so a child's first slice can come an interval before its parent's.
 * That is why the BPF program follows the ancestors. A longer line is known by its parent.
 */
static bool is_descendant(const struct roster *roster, const struct slice_sum *sum)
{
    const struct member *parent = map_get(&roster->members, sum->ppid);
    return sum->flags & SLICE_OF_COMMAND || (parent && (!parent->exited || parent->active));
}

struct member *roster_find(struct roster *roster, const struct slice_sum *sum)
{
    const struct scope *scope = roster->scope;
    struct member *member = map_get(&roster->members, sum->pid);
    if (member && is_same_process(roster, member, sum->process_start)) {
        member->start = sum->process_start;
        return member;
    }
    /* A slice of the PID's former owner, which was read late. */
    if (member && member->start > sum->process_start)
        return NULL;
    if (member) {
        roster_mark_exited(roster, member);
        map_remove(&roster->members, sum->pid);
    }
    if (scope->pid_count > 0 || (scope->command && !is_descendant(roster, sum)))
        return NULL;
    member = add(roster, (pid_t)sum->pid);
    if (member)
        member->start = sum->process_start;
    return member;
}

/* Without the unified hierarchy only /proc knows; a process that is gone had its parent's. */
static const char *cgroup_of(struct roster *roster, struct member *member,
                             const struct drained *drained, const char *in_proc)
{
    const char *path = cgroups_path(&roster->cgroups, drained->key->cgroup);
    bool told = path && (strcmp(path, "/") != 0 || !roster->cgroups.has_older);
    bool read = *in_proc;
    member->guessed = !told && !read && (member->guessed || !member->task);
    if (told && *path)
        return path;
    if (read && !told)
        return in_proc;
    /* One that was listed from /proc has no id to compare, until its first slice. */
    if (member->task && (member->cgroup == drained->key->cgroup || (!member->cgroup && !told)))
        return member->task->cgroup;
    const struct member *parent = map_get(&roster->members, drained->sum->ppid);
    if (parent && parent->task && parent->cgroup == drained->key->cgroup)
        return parent->task->cgroup;
    return path ? path : "";
}

bool roster_identify(struct roster *roster, struct member *member, const struct drained *drained)
{
    const struct slice_key *key = drained->key;
    const struct entity *old = member->task;
    char name[KERNEL_NAME_SIZE];
    text_copy(name, sizeof name, key->command);
    bool renamed = !old || strcmp(old->name, name) != 0;
    /* The key does not show a move in a hierarchy of version 1. */
    int64_t lifetime = roster->watches_cgroups && roster->cgroups.has_older ? 0 : IDENTITY_LIFETIME;
    if (!renamed && old->uid == key->uid && old->ppid == (pid_t)drained->sum->ppid &&
        member->cgroup == key->cgroup && roster->now - member->identified_at <= lifetime)
        return true;

    /* /proc adds the command line, if the process is still there and still has this name. */
    struct procfs_stat stat;
    char cgroups[IDENTITY_TEXT_SIZE];
    bool alive = procfs_read_stat(roster->proc, member->pid, 0, &stat) && !stat.zombie &&
                 stat.start == as_in_proc(member->start);
    const char *in_proc = alive ? identify_cgroup(&roster->identifier, member->pid, cgroups) : "";
    describe_ancestors(roster, (pid_t)drained->sum->ppid);
    struct entity now = {
        .id = member->id,
        .pid = member->pid,
        .tid = member->pid,
        .ppid = (pid_t)drained->sum->ppid,
        .uid = key->uid,
        .start_time = roster->identifier.boot_time + as_in_proc(member->start),
        .name = name,
        .cgroup = cgroup_of(roster, member, drained, in_proc),
        .parent = parent_of(roster, member, (pid_t)drained->sum->ppid, as_in_proc(member->start)),
    };
    struct entity *task =
        identifier_make_task(&roster->identifier, now, member->task,
                             alive && !stat.kernel_thread && strcmp(stat.name, name) == 0);
    entity_release(now.parent);
    member->cgroup = key->cgroup;
    if (task)
        set_task(roster, member, task);
    roster->out_of_memory |= !task;
    return task != NULL;
}

struct strand *roster_strand(struct roster *roster, struct member *member, pid_t tid, int64_t start)
{
    start = as_in_proc((uint64_t)start);
    struct strand *old = map_get(&member->strands, (uint64_t)tid);
    if (old && (old->start == start || tid == member->pid))
        return old;
    struct strand *strand =
        xcalloc(1, sizeof *strand + roster->run->event_count * sizeof strand->counts[0]);
    if (!strand || !map_put(&member->strands, (uint64_t)tid, strand)) {
        free(strand);
        roster->out_of_memory = true;
        return NULL;
    }
    if (old && !old->ran)
        free_strand(old);
    strand->tid = tid;
    strand->id = tid == member->pid ? member->id : ++roster->last_id;
    strand->start = start;
    return strand;
}

void roster_restart(struct roster *roster)
{
    forget_all(roster, &roster->buried);
    /* The active list becomes that of the buried, less the living. */
    struct list spare = roster->buried;
    struct list *buried = &roster->buried;
    *buried = roster->active;
    roster->active = spare;
    roster->active.length = 0;
    size_t exited = 0;
    for (size_t i = 0; i < buried->length; i++) {
        struct member *member = buried->items[i];
        restart_strands(roster, member);
        rows_free(&member->parts);
        member->active = false;
        if (member->exited)
            buried->items[exited++] = member;
    }
    buried->length = exited;
}

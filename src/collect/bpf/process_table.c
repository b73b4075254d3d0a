#include "collect/bpf/process_table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

/*
 * A process is identified again after this time even if nothing told of a change, as nothing does
 * of a cgroup's new name. The PID adds some seconds, so that not all processes are due at once.
 */
#define UNCHANGED_LIFETIME (10 * MINUTE)

void bpf_table_init(struct bpf_table *table, const struct collector_setup *setup,
                    const struct run *run)
{
    *table = (struct bpf_table){.proc = setup->proc, .scope = setup->scope, .run = run};
    table->opened = table->now = clock_read(CLOCK_BOOTTIME);
    identity_init(&table->identity, setup->proc, setup->scope, setup->names);
    cgroup_paths_init(&table->cgroups);
    for (size_t i = 0; i < setup->scope->cgroup_count; i++)
        cgroup_paths_require(&table->cgroups, setup->scope->cgroups[i]);
}

static void free_thread(void *thread)
{
    entity_release(((struct bpf_thread *)thread)->entity);
    free(thread);
}

void bpf_table_drop_thread(struct bpf_process *process, struct bpf_thread *thread)
{
    map_remove(&process->threads, (uint64_t)thread->tid);
    free_thread(thread);
}

/* Clears the threads that ran, and frees those that have exited or whose tid was reused. */
static void restart_threads(const struct bpf_table *table, struct bpf_process *process)
{
    for (size_t i = 0; i < process->ran.length; i++) {
        struct bpf_thread *thread = process->ran.items[i];
        bool listed = map_get(&process->threads, (uint64_t)thread->tid) == thread;
        thread->ran = false;
        packed_cpus_free(&thread->cpus);
        memset(thread->counts, 0, table->run->event_count * sizeof thread->counts[0]);
        if (listed && thread->exited)
            map_remove(&process->threads, (uint64_t)thread->tid);
        if (!listed || thread->exited)
            free_thread(thread);
    }
    process->ran.length = 0;
}

static void set_counted(struct bpf_table *table, struct bpf_process *process, bool counted)
{
    table->counted = table->counted + counted - process->counted;
    process->counted = counted;
}

/* The process's list of threads that ran must be empty. */
static void free_process(void *argument)
{
    struct bpf_process *process = argument;
    map_free(&process->threads, free_thread);
    list_free(&process->ran);
    rows_free(&process->parts);
    entity_release(process->entity);
    free(process);
}

static void forget_all(struct bpf_table *table, const struct list *processes)
{
    for (size_t i = 0; i < processes->length; i++) {
        struct bpf_process *process = processes->items[i];
        if (map_get(&table->processes, (uint64_t)process->pid) == process)
            map_remove(&table->processes, (uint64_t)process->pid);
        set_counted(table, process, false);
        free_process(process);
    }
}

void bpf_table_free(struct bpf_table *table)
{
    /* An exited process is freed by the second restart after its exit. */
    bpf_table_restart(table);
    bpf_table_restart(table);
    map_free(&table->processes, free_process);
    list_free(&table->active);
    list_free(&table->recently_exited);
    cgroup_paths_free(&table->cgroups);
}

static struct bpf_process *add(struct bpf_table *table, pid_t pid)
{
    struct bpf_process *process = xcalloc(1, sizeof *process);
    map_put(&table->processes, (uint64_t)pid, process);
    process->pid = pid;
    process->id = identity_new_id(&table->identity);
    process->parts.events = table->run->event_count;
    process->scan = table->scans;
    set_counted(table, process, !scope_is_selective(table->scope));
    return process;
}

static void set_entity(struct bpf_table *table, struct bpf_process *process, struct entity *entity)
{
    entity_release(process->entity);
    process->entity = entity;
    process->identified_at = process->checked_at = table->now;
    process->marks.memory_is_current = false;
    set_counted(table, process, !process->exited && !entity->outside);
}

static bool is_recent(const struct bpf_table *table, const struct bpf_process *process)
{
    return process->entity && table->now - process->identified_at <= IDENTITY_LIFETIME;
}

static struct entity *entity_of(const struct bpf_table *table, pid_t pid)
{
    const struct bpf_process *process = map_get(&table->processes, (uint64_t)pid);
    return process ? process->entity : NULL;
}

static bool read_live_stat(const struct bpf_table *table, const struct bpf_process *process,
                           struct procfs_stat *stat)
{
    return !process->exited && procfs_read_stat(table->proc, process->pid, 0, stat) &&
           !procfs_has_exited(stat) &&
           (!process->entity ||
            process->entity->start_time == table->identity.boot_time + stat->start);
}

static bool identify(struct bpf_table *table, struct bpf_process *process, struct procfs_stat *stat)
{
    struct procfs_owner owner;
    if (!procfs_read_owner(table->proc, process->pid, &owner))
        return false;
    /* The kernel's workers have a longer name in /proc than the one that their slices carry. */
    if (stat->kernel_thread && process->entity)
        text_copy(stat->name, sizeof stat->name, process->entity->name);
    set_entity(table, process,
               identity_of_process(&table->identity, process->id, process->pid, owner.uid, stat,
                                   process->entity, entity_of(table, stat->ppid)));
    return true;
}

/* Identifies the ancestors from the oldest down, so that each finds its parent's entity. */
static void identify_ancestors(struct bpf_table *table, pid_t parent)
{
    struct bpf_process *ancestors[ANCESTORS_MAX];
    struct procfs_stat stat;
    size_t length = 0;
    for (struct bpf_process *process;
         length < ANCESTORS_MAX && (process = map_get(&table->processes, (uint64_t)parent)) &&
         !is_recent(table, process) && read_live_stat(table, process, &stat);
         parent = stat.ppid)
        ancestors[length++] = process;
    while (length-- > 0)
        if (read_live_stat(table, ancestors[length], &stat))
            identify(table, ancestors[length], &stat);
}

bool bpf_table_identify_from_proc(struct bpf_table *table, struct bpf_process *process,
                                  struct procfs_stat *stat)
{
    if (!read_live_stat(table, process, stat))
        return false;
    /* A full map may have lost the slices that had a new name, so the name is compared too. */
    if (is_recent(table, process) &&
        (stat->kernel_thread || strcmp(process->entity->name, stat->name) == 0))
        return true;
    identify_ancestors(table, stat->ppid);
    return identify(table, process, stat);
}

void bpf_table_add_pid(struct bpf_table *table, pid_t pid)
{
    struct bpf_process *process = map_get(&table->processes, (uint64_t)pid);
    if (!process && pid != getpid())
        process = add(table, pid);
    if (!process)
        return;
    process->scan = table->scans;
    /* Unless the scope needs its identity, no file of a process is read until it runs. */
    struct procfs_stat stat;
    if (!process->entity && (table->scope->pid_count > 0 || pid == table->scope->command ||
                             scope_is_selective(table->scope)))
        bpf_table_identify_from_proc(table, process, &stat);
}

static void on_pid(pid_t pid, void *context)
{
    struct bpf_table *table = context;
    if (!table->scope->command || map_get(&table->processes, (uint64_t)pid))
        bpf_table_add_pid(table, pid);
}

void bpf_table_scan(struct bpf_table *table)
{
    struct list gone = {0};
    table->scans++;
    if (!procfs_list(table->proc, 0, on_pid, table))
        return;
    for (size_t i = 0; i < table->processes.capacity; i++) {
        struct bpf_process *process = table->processes.slots[i].value;
        if (process && !process->active && !process->exited && process->scan != table->scans)
            list_add(&gone, process);
    }
    forget_all(table, &gone);
    list_free(&gone);
}

void bpf_table_activate(struct bpf_table *table, struct bpf_process *process)
{
    if (!process->active)
        list_add(&table->active, process);
    process->active = true;
}

void bpf_table_mark_exited(struct bpf_table *table, struct bpf_process *process)
{
    if (process->exited)
        return;
    bpf_table_activate(table, process);
    process->exited = true;
    set_counted(table, process, false);
}

static bool is_same_process(const struct bpf_table *table, const struct bpf_process *process,
                            uint64_t start)
{
    if (process->start)
        return process->start == start;
    return !process->entity || process->entity->start_time ==
                                   table->identity.boot_time + procfs_round_start((int64_t)start);
}

/*
 * CPUs are flushed one by one, so a child's first slice can come an interval before its parent's.
 * That is why the BPF program walks the ancestors itself. A process that is too deep for that walk
 * is known by its parent.
 */
static bool is_descendant(const struct bpf_table *table, const struct slice_sum *sum)
{
    const struct bpf_process *parent = map_get(&table->processes, sum->ppid);
    return sum->flags & SLICE_OF_COMMAND || (parent && (!parent->exited || parent->active));
}

struct bpf_process *bpf_table_find(struct bpf_table *table, const struct slice_sum *sum)
{
    const struct scope *scope = table->scope;
    struct bpf_process *process = map_get(&table->processes, sum->pid);
    if (process && is_same_process(table, process, sum->process_start)) {
        process->start = sum->process_start;
        return process;
    }
    /* This is a late slice of the process that had the PID before. */
    if (process && process->start > sum->process_start)
        return NULL;
    if (process) {
        bpf_table_mark_exited(table, process);
        map_remove(&table->processes, sum->pid);
    }
    if (scope->pid_count > 0 || (scope->command && !is_descendant(table, sum)))
        return NULL;
    process = add(table, (pid_t)sum->pid);
    process->start = sum->process_start;
    return process;
}

/*
 * The path of a slice's cgroup. Without the unified hierarchy only /proc knows it, and a process
 * that is already gone is assumed to have had its parent's.
 */
static const char *cgroup_of(struct bpf_table *table, struct bpf_process *process,
                             const struct slice_entry *entry, const char *in_proc)
{
    const char *path = cgroup_paths_path(&table->cgroups, entry->key->cgroup);
    bool id_is_known = path && (strcmp(path, "/") != 0 || !table->cgroups.has_v1);
    bool read = *in_proc;
    process->cgroup_is_guessed =
        !id_is_known && !read && (process->cgroup_is_guessed || !process->entity);
    if (id_is_known && *path)
        return path;
    if (read && !id_is_known)
        return in_proc;
    /* A process that was listed from /proc has no cgroup id to compare until its first slice. */
    if (process->entity &&
        (process->cgroup == entry->key->cgroup || (!process->cgroup && !id_is_known)))
        return process->entity->cgroup;
    const struct bpf_process *parent = map_get(&table->processes, entry->sum->ppid);
    if (parent && parent->entity && parent->cgroup == entry->key->cgroup)
        return parent->entity->cgroup;
    return path ? path : "";
}

/* The children of a process that has exited have a new parent, of which idle ones do not tell. */
static bool has_same_ancestors(const struct bpf_table *table, const struct entity *entity)
{
    for (; entity; entity = entity->parent) {
        const struct bpf_process *parent = map_get(&table->processes, (uint64_t)entity->ppid);
        if (entity->parent != (parent ? parent->entity : NULL) || (parent && parent->exited))
            return false;
    }
    return true;
}

static bool has_labels_of(const struct bpf_process *process, const struct slice_entry *entry)
{
    const struct entity *entity = process->entity;
    return entity && strncmp(entity->name, entry->key->command, SLICE_NAME_SIZE) == 0 &&
           entity->uid == entry->key->uid && entity->ppid == (pid_t)entry->sum->ppid &&
           process->cgroup == entry->key->cgroup;
}

/* The key does not show a move in a hierarchy of version 1, nor a new program. */
static bool is_due_at_once(const struct bpf_table *table, const struct bpf_process *process,
                           const struct slice_entry *entry)
{
    const struct entity *entity = process->entity;
    return process->identified_at < table->now &&
           (entry->last_move >= process->identified_at ||
            (table->scope->name_count > 0 &&
             !scope_admits(table->scope, entity->name, entity->uid, entity->cgroup)));
}

/* A kernel thread has no command line that could change. */
static bool may_be_outdated(const struct bpf_table *table, const struct bpf_process *process)
{
    return (!process->is_kernel_thread && change_marks_title_is_due(&process->marks)) ||
           !has_same_ancestors(table, process->entity) ||
           table->now - process->identified_at > UNCHANGED_LIFETIME + process->pid % 64 * SECOND;
}

void bpf_table_identify_from_slice(struct bpf_table *table, struct bpf_process *process,
                                   const struct slice_entry *entry)
{
    const struct slice_key *key = entry->key;
    if (has_labels_of(process, entry) && !is_due_at_once(table, process, entry)) {
        if (table->now - process->checked_at <= IDENTITY_LIFETIME)
            return;
        process->checked_at = table->now;
        if (!may_be_outdated(table, process))
            return;
    }

    /* /proc adds the command line, if the process is still there and still has this name. */
    char name[KERNEL_NAME_SIZE];
    text_copy(name, sizeof name, key->command);
    struct procfs_stat stat;
    char cgroups[IDENTITY_TEXT_SIZE];
    char cpu_cgroup[IDENTITY_TEXT_SIZE];
    int64_t start = procfs_round_start((int64_t)process->start);
    bool alive = procfs_read_stat(table->proc, process->pid, 0, &stat) && !stat.zombie &&
                 stat.start == start;
    const char *in_proc =
        alive ? identity_read_cgroup(&table->identity, process->pid, cgroups, cpu_cgroup) : "";
    pid_t ppid = (pid_t)entry->sum->ppid;
    identify_ancestors(table, ppid);
    struct entity now = {
        .id = process->id,
        .pid = process->pid,
        .tid = process->pid,
        .ppid = ppid,
        .uid = key->uid,
        .start_time = table->identity.boot_time + start,
        .name = name,
        .program =
            alive && stat.kernel_thread && strlen(name) == COMMAND_LENGTH_MAX ? stat.name : NULL,
        .cgroup = cgroup_of(table, process, entry, in_proc),
        .cpu_cgroup = alive && !stat.exiting ? cpu_cgroup : "",
        .parent = identity_of_parent(&table->identity, ppid, start, entity_of(table, ppid),
                                     process->entity),
    };
    struct entity *entity =
        identity_make_entity(&table->identity, now, process->entity,
                             alive && !stat.kernel_thread && strcmp(stat.name, name) == 0);
    entity_release(now.parent);
    process->cgroup = key->cgroup;
    change_marks_note_title_read(&process->marks);
    process->is_kernel_thread = alive && stat.kernel_thread;
    set_entity(table, process, entity);
}

struct bpf_thread *bpf_table_thread(struct bpf_table *table, struct bpf_process *process, pid_t tid,
                                    int64_t start)
{
    start = procfs_round_start(start);
    struct bpf_thread *old = map_get(&process->threads, (uint64_t)tid);
    if (old && (old->start == start || tid == process->pid))
        return old;
    struct bpf_thread *thread =
        xcalloc(1, sizeof *thread + table->run->event_count * sizeof thread->counts[0]);
    map_put(&process->threads, (uint64_t)tid, thread);
    if (old && !old->ran)
        free_thread(old);
    thread->tid = tid;
    thread->id = tid == process->pid ? process->id : identity_new_id(&table->identity);
    thread->start = start;
    return thread;
}

void bpf_table_restart(struct bpf_table *table)
{
    forget_all(table, &table->recently_exited);
    table->recently_exited.length = 0;
    for (size_t i = 0; i < table->active.length; i++) {
        struct bpf_process *process = table->active.items[i];
        restart_threads(table, process);
        rows_clear(&process->parts);
        process->active = process->marks.was_seen = false;
        if (process->exited)
            list_add(&table->recently_exited, process);
    }
    table->active.length = 0;
}

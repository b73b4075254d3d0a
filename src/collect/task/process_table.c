#include "collect/task/process_table.h"

#include <unistd.h>

#include "collect/task/counter_allocator.h"

enum {
    /*
     * A counter costs up to a millisecond to attach and close. In a storm of forks only so many
     * newborns get one at once; the others get theirs at the tick, if they live that long.
     */
    ATTACHES_PER_SECOND = 200,
    ATTACHES_AT_ONCE = 400,

    ANCESTORS_MAX = 1024,
};

static bool may_attach_newborn(struct table *table)
{
    int64_t now = table->ledger->proc->clock(CLOCK_MONOTONIC);
    double earned = clock_seconds(now - table->refilled) * ATTACHES_PER_SECOND;
    table->attaches = MIN(table->attaches + earned, (double)ATTACHES_AT_ONCE);
    table->refilled = now;
    if (table->attaches < 1 || table->ledger->engine->capacity == 0)
        return false;
    table->attaches--;
    return true;
}

static struct process *find(const struct table *table, pid_t pid)
{
    return map_get(&table->by_pid, (uint64_t)pid);
}

/* pmctop adopts the command's orphans, so a descendant's line always leads to pmctop. */
static bool is_descendant(const struct table *table, const struct process *process)
{
    /* Until it starts, the command has none; but pmctop may have inherited other children. */
    if (!table->started)
        return process->pid == table->scope->command;
    pid_t parent = process->stat.ppid;
    for (int depth = 0; parent > 0 && parent != getpid() && depth < ANCESTORS_MAX; depth++) {
        const struct process *known = find(table, parent);
        struct procfs_stat stat;
        if (known)
            return known->descendant;
        /* If an ancestor has just died, start again. */
        if (!procfs_read_stat(table->ledger->proc, parent, 0, &stat) &&
            !procfs_read_stat(table->ledger->proc, process->pid, 0, &stat))
            return false;
        parent = stat.ppid;
    }
    return parent == getpid();
}

static bool in_scope(const struct table *table, struct process *process)
{
    const struct entity *task =
        table->scope->cgroup_count > 0 ? process_task(table->ledger, process) : NULL;
    return (!table->scope->command || process->descendant) &&
           scope_admits(table->scope, process->stat.name, process->owner.uid,
                        task ? task->cgroup : "");
}

static void admit(struct table *table, struct process *process)
{
    struct task_context *ledger = table->ledger;
    if (!table->started) {
        process->counted = true;
        process->then = process->now;
        return;
    }
    process_begin(ledger, process);
    if (!process->exited && budget_has_room(ledger, process) && may_attach_newborn(table))
        process_attach(ledger, process, 0);
}

static void update(struct table *table, struct process *process, enum cue cue)
{
    /* It may be on its way back into scope, with work that its closed account will not have. */
    process->late |= process->leaving && cue != CUE_TICK;
    if (process->exited || process->leaving)
        return;
    process_observe(table->ledger, process, cue);
    bool wanted = in_scope(table, process);
    if (!process->counted) {
        if (wanted && !process->vanished)
            admit(table, process);
    } else if (!wanted || process->exited) {
        process->leaving = !wanted;
        process->ran = true;
        process_close(table->ledger, process);
    }
    /* Now, while its new command line can still be read. */
    if (process->counted && cue != CUE_TICK)
        process_task(table->ledger, process);
    table->exits += process->counted && process->exited;
}

static struct process *add(struct table *table, pid_t pid)
{
    struct task_context *ledger = table->ledger;
    struct process *process = pid == getpid() ? NULL : process_new(ledger, pid);
    if (!process)
        return NULL;
    process->named = table->scope->pid_count > 0;
    process->descendant = table->scope->command && is_descendant(table, process);
    if (!list_add(&table->processes, process)) {
        process_free(ledger, process);
        ledger->out_of_memory = true;
        return NULL;
    }
    ledger->out_of_memory |= !map_put(&table->by_pid, (uint64_t)pid, process);
    table->found++;
    /* A zombie from before this interval has nothing to show, but must not be found again. */
    bool old = !table->started || !procfs_started_since(process->stat.start, ledger->opened);
    if (in_scope(table, process) && !(process->exited && old))
        admit(table, process);
    table->exits += process->counted && process->exited;
    return process;
}

/* Whether the PID of a process that has exited now belongs to another. */
static bool is_reused(const struct table *table, const struct process *process)
{
    struct procfs_stat stat;
    return procfs_read_stat(table->ledger->proc, process->pid, 0, &stat) &&
           (stat.start != process->stat.start || !stat.zombie);
}

struct process *table_look(struct table *table, pid_t pid, enum cue cue)
{
    struct process *process = find(table, pid);
    if (process) {
        update(table, process, cue);
        if (!process->exited || !is_reused(table, process))
            return process;
    }
    /* -p names the processes that had those PIDs at the start. */
    return table->started && table->scope->pid_count > 0 ? NULL : add(table, pid);
}

static void on_pid(pid_t pid, void *context)
{
    const struct process *known = find(context, pid);
    if (!known || known->exited)
        table_look(context, pid, CUE_TICK);
}

void table_scan(struct table *table)
{
    procfs_list(table->ledger->proc, 0, on_pid, table);
}

static void on_fork(struct table *table, const struct change *change)
{
    const struct scope *scope = table->scope;
    const struct process *parent = find(table, change->parent);
    bool expected = parent && parent->counted;
    if (scope->pid_count > 0)
        return;
    /* A child has its parent's name and user until netlink says otherwise. */
    if (parent && !expected && scope_is_selective(scope) && !scope->command)
        return;
    if (table->exits < EXITS_MAX && table_look(table, change->pid, CUE_CHANGE))
        return;
    if (expected || !(scope->command || scope_is_selective(scope) || table->hidepid))
        table->missed++;
}

static void on_thread(struct table *table, const struct change *change)
{
    struct process *process = find(table, change->pid);
    if (!process || !process->counted || process->leaving)
        return;
    struct thread *thread = NULL;
    if (!process->exited && !process->inherited && !process->scrambled && process->listed &&
        may_attach_newborn(table))
        thread = process_add_thread(table->ledger, process, change->tid);
    if (thread)
        process_attach_thread(table->ledger, process, thread);
    else if (!map_get(&process->threads_by_tid, (uint64_t)change->tid))
        process->unfollowed = true;
}

/* The last thread's exit is the one chance to read the final usage, if the parent is slow. */
static void on_exit_of_thread(struct table *table, const struct change *change)
{
    struct process *process = find(table, change->pid);
    if (!process || process->exited)
        return;
    process->leader_exited |= change->tid == change->pid;
    struct procfs_stat stat;
    if (process->leader_exited &&
        (!procfs_read_stat(table->ledger->proc, process->pid, 0, &stat) || stat.threads == 1))
        update(table, process, CUE_CHANGE);
}

static void on_new_identity(struct table *table, const struct change *change)
{
    const struct process *process = NULL;
    if (table->exits < EXITS_MAX || find(table, change->pid))
        process =
            table_look(table, change->pid, change->kind == CHANGE_EXEC ? CUE_EXEC : CUE_CHANGE);
    /* Under the name or user that can no longer be read, it may have been in scope. */
    bool unread = !process || (process->vanished && !process->counted);
    table->unsure |= unread && scope_is_selective(table->scope) && table->scope->pid_count == 0;
}

void table_on_change(const struct change *change, void *context)
{
    struct table *table = context;
    switch (change->kind) {
    case CHANGE_FORK:
        on_fork(table, change);
        break;
    case CHANGE_THREAD:
        on_thread(table, change);
        break;
    case CHANGE_EXEC:
    case CHANGE_RENAME:
    case CHANGE_USER:
        if (change->tid == change->pid)
            on_new_identity(table, change);
        break;
    case CHANGE_EXIT:
        on_exit_of_thread(table, change);
        break;
    }
}

void table_observe(struct table *table, bool all)
{
    /* An idle process's memory and parent can change too, so read it if it will have a row. */
    const struct task_context *ledger = table->ledger;
    for (size_t i = 0; i < table->processes.length; i++) {
        struct process *process = table->processes.items[i];
        bool shown = process->counted && (ledger->detail.idle || process->named);
        if (process->counted || all)
            update(table, process, shown ? CUE_CHANGE : CUE_TICK);
    }
}

void table_sweep(struct table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->processes.length; i++) {
        struct process *process = table->processes.items[i];
        if (process->exited || process->leaving) {
            process_forget_threads(table->ledger, process);
            process->counted = process->leaving = false;
            update(table, process, CUE_CHANGE);
        }
        /* A zombie stays, or a scan would take it for a new process. */
        bool newest = find(table, process->pid) == process;
        if (newest &&
            !(process->exited &&
              (process->vanished || procfs_read_cpu_time(table->ledger->proc, process->pid) < 0))) {
            table->processes.items[kept++] = process;
            continue;
        }
        if (newest)
            map_remove(&table->by_pid, (uint64_t)process->pid);
        process_free(table->ledger, process);
    }
    table->processes.length = kept;
    table->exits = 0;
}

bool table_awaits_exit(const struct table *table)
{
    for (size_t i = 0; i < table->processes.length; i++) {
        const struct process *process = table->processes.items[i];
        if (!process->exited && (process->named || process->pid == table->scope->command))
            return true;
    }
    return false;
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->processes.length; i++)
        process_free(table->ledger, table->processes.items[i]);
    list_free(&table->processes);
    map_free(&table->by_pid, NULL);
}

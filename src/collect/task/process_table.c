#include "collect/task/process_table.h"

#include <unistd.h>

#include "collect/task/counter_allocator.h"
#include "collect/task/process_counters.h"

enum {
    /*
     * A counter costs up to a millisecond to attach and close. In a storm of forks only this many
     * new tasks get one at once; the others get theirs at the tick, if they live that long.
     */
    ATTACHES_PER_SECOND = 200,
    ATTACHES_AT_ONCE = 400,

    SEARCH_DEPTH_MAX = 1024, /* of the search for a known ancestor */
};

static bool take_attach_token(struct process_table *table)
{
    int64_t now = table->context->proc->clock(CLOCK_MONOTONIC);
    double earned = clock_seconds(now - table->refilled_at) * ATTACHES_PER_SECOND;
    table->attach_tokens = MIN(table->attach_tokens + earned, (double)ATTACHES_AT_ONCE);
    table->refilled_at = now;
    if (table->attach_tokens < 1 || table->context->engine->capacity == 0)
        return false;
    table->attach_tokens--;
    return true;
}

static struct process *find(const struct process_table *table, pid_t pid)
{
    return map_get(&table->context->processes, (uint64_t)pid);
}

/* pmctop adopts the command's orphans, so every descendant has pmctop as an ancestor. */
static bool is_descendant(const struct process_table *table, const struct process *process)
{
    /* Before its exec the command has no descendants, and pmctop's other children are inherited. */
    if (!table->started)
        return process->pid == table->context->scope->command;
    pid_t parent = process->stat.ppid;
    if (parent == getpid() && scope_is_own_helper(process->stat.name))
        return false;
    for (int depth = 0; parent > 0 && parent != getpid() && depth < SEARCH_DEPTH_MAX; depth++) {
        const struct process *known = find(table, parent);
        struct procfs_stat stat;
        if (known)
            return known->descendant;
        /* If an ancestor has just died, start again. */
        if (!procfs_read_stat(table->context->proc, parent, 0, &stat) &&
            !procfs_read_stat(table->context->proc, process->pid, 0, &stat))
            return false;
        parent = stat.ppid;
    }
    return parent == getpid();
}

static bool in_scope(const struct process_table *table, struct process *process)
{
    return (!table->context->scope->command || process->descendant) &&
           process_is_admitted(table->context, process);
}

static void start_counting(struct process_table *table, struct process *process)
{
    struct task_context *context = table->context;
    if (!table->started) {
        process->scope = SCOPE_INSIDE;
        process->then = process->now;
        return;
    }
    process_start_counting(context, process);
    if (!process_has_exited(process) && counter_allocator_can_cover(context, process) &&
        take_attach_token(table))
        process_attach(context, process, 0);
}

static void update(struct process_table *table, struct process *process, enum read_reason reason)
{
    /* The process may be coming back into scope, with work that its last row will not have. */
    if (process->scope == SCOPE_LEAVING && reason != READ_AT_TICK)
        process->gaps |= GAP_LATE_START;
    if (process_has_exited(process) || process->scope == SCOPE_LEAVING)
        return;
    process_observe(table->context, process, reason);
    bool wanted = in_scope(table, process);
    if (!process_is_counted(process)) {
        if (wanted && process->life != LIFE_VANISHED)
            start_counting(table, process);
    } else if (!wanted || process_has_exited(process)) {
        process->scope = wanted ? SCOPE_INSIDE : SCOPE_LEAVING;
        process_mark_active(process);
        process_finish_counters(table->context, process);
    }
    /* Identify the process now, while its new command line can still be read. */
    if (process_is_counted(process) && reason != READ_AT_TICK)
        process_entity(table->context, process);
    table->exits += process_is_counted(process) && process_has_exited(process);
}

static struct process *add(struct process_table *table, pid_t pid)
{
    struct task_context *context = table->context;
    struct process *process = pid == getpid() ? NULL : process_new(context, pid);
    if (!process)
        return NULL;
    process->descendant = table->context->scope->command && is_descendant(table, process);
    list_add(&table->processes, process);
    map_put(&context->processes, (uint64_t)pid, process);
    table->found++;
    /* A zombie from before this interval has nothing to show, but must not be found again. */
    bool old =
        !table->started || !procfs_started_since(process->stat.start, context->interval_start);
    if (!(process_has_exited(process) && old) && in_scope(table, process))
        start_counting(table, process);
    table->exits += process_is_counted(process) && process_has_exited(process);
    return process;
}

/* Whether the PID of a process that has exited now belongs to another. */
static bool is_reused(const struct process_table *table, const struct process *process)
{
    struct procfs_stat stat;
    return procfs_read_stat(table->context->proc, process->pid, 0, &stat) &&
           (stat.start != process->stat.start || !stat.zombie);
}

struct process *process_table_refresh(struct process_table *table, pid_t pid,
                                      enum read_reason reason)
{
    struct process *process = find(table, pid);
    if (process) {
        update(table, process, reason);
        if (!process_has_exited(process) || !is_reused(table, process))
            return process;
    }
    /* -p names the processes that had those PIDs at the start. */
    return table->started && table->context->scope->pid_count > 0 ? NULL : add(table, pid);
}

static void on_pid(pid_t pid, void *context)
{
    const struct process *known = find(context, pid);
    if (!known || process_has_exited(known))
        process_table_refresh(context, pid, READ_AT_TICK);
}

void process_table_scan(struct process_table *table)
{
    procfs_list(table->context->proc, 0, on_pid, table);
}

static void on_fork(struct process_table *table, const struct change *change)
{
    const struct scope *scope = table->context->scope;
    const struct process *parent = find(table, change->parent);
    bool expected = parent && process_is_counted(parent);
    if (scope->pid_count > 0)
        return;
    /* A child has its parent's name and user until netlink says otherwise. */
    if (parent && !expected && scope_is_selective(scope) && !scope->command)
        return;
    if (table->exits < EXITS_MAX && process_table_refresh(table, change->pid, READ_AFTER_CHANGE))
        return;
    if (expected || !(scope->command || scope_is_selective(scope) || table->hidepid))
        table->missed++;
}

static void on_thread(struct process_table *table, const struct change *change)
{
    struct process *process = find(table, change->pid);
    if (!process || !process_is_counted(process) || process->scope == SCOPE_LEAVING)
        return;
    struct thread *thread = NULL;
    if (!process_has_exited(process) && !process_inherits_counters(process) &&
        !(process->gaps & GAP_THREADS_REPLACED) && process->thread_list != THREADS_UNLISTED &&
        take_attach_token(table))
        thread = process_add_thread(table->context, process, change->tid);
    if (thread)
        process_attach_thread(table->context, process, thread, 0);
    else if (!map_get(&process->threads_by_tid, (uint64_t)change->tid))
        process->gaps |= GAP_UNLISTED_THREAD;
}

/* The last thread's exit is the one chance to read the final usage, if the parent is slow. */
static void on_exit_of_thread(struct process_table *table, const struct change *change)
{
    struct process *process = find(table, change->pid);
    if (!process || process_has_exited(process))
        return;
    if (change->tid == change->pid)
        process->life = LIFE_LEADER_EXITED;
    struct procfs_stat stat;
    if (process->life == LIFE_LEADER_EXITED &&
        (!procfs_read_stat(table->context->proc, process->pid, 0, &stat) || stat.threads == 1))
        update(table, process, READ_AFTER_CHANGE);
}

static void on_new_identity(struct process_table *table, const struct change *change)
{
    const struct process *process = NULL;
    if (table->exits < EXITS_MAX || find(table, change->pid))
        process = process_table_refresh(
            table, change->pid, change->kind == CHANGE_EXEC ? READ_AFTER_EXEC : READ_AFTER_CHANGE);
    /* The process may have been in scope under a name or user that can no longer be read. */
    bool unread = !process || (process->life == LIFE_VANISHED && !process_is_counted(process));
    table->may_have_missed |= unread && scope_is_selective(table->context->scope) &&
                              table->context->scope->pid_count == 0;
}

void process_table_on_change(const struct change *change, void *context)
{
    struct process_table *table = context;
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

void process_table_observe(struct process_table *table, bool all)
{
    /* An idle process's memory and parent can change too, so read it if it will have a row. */
    bool shows_idle = task_context_shows_idle(table->context);
    for (size_t i = 0; i < table->processes.length; i++) {
        struct process *process = table->processes.items[i];
        bool shown = process_is_counted(process) && shows_idle;
        if (process_is_counted(process) || all)
            update(table, process, shown ? READ_AFTER_CHANGE : READ_AT_TICK);
    }
}

static bool is_reaped(const struct process_table *table, const struct process *process)
{
    return process->life == LIFE_VANISHED ||
           (process->life == LIFE_EXITED &&
            procfs_cpu_time(table->context->proc, process->pid) < 0);
}

void process_table_sweep(struct process_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->processes.length; i++) {
        struct process *process = table->processes.items[i];
        if (process_has_exited(process) || process->scope == SCOPE_LEAVING) {
            process_forget_threads(table->context, process);
            process->scope = SCOPE_OUTSIDE;
            update(table, process, READ_AFTER_CHANGE);
        }
        /* A zombie stays, or a scan would take it for a new process. */
        bool newest = find(table, process->pid) == process;
        if (newest && !is_reaped(table, process)) {
            table->processes.items[kept++] = process;
            continue;
        }
        if (newest)
            map_remove(&table->context->processes, (uint64_t)process->pid);
        process_free(table->context, process);
    }
    table->processes.length = kept;
    table->exits = 0;
}

bool process_table_awaits_exit(const struct process_table *table)
{
    const struct scope *scope = table->context->scope;
    for (size_t i = 0; i < table->processes.length; i++) {
        const struct process *process = table->processes.items[i];
        if (!process_has_exited(process) &&
            (scope->pid_count > 0 || process->pid == scope->command))
            return true;
    }
    return false;
}

void process_table_free(struct process_table *table)
{
    for (size_t i = 0; i < table->processes.length; i++)
        process_free(table->context, table->processes.items[i]);
    list_free(&table->processes);
    map_free(&table->context->processes, NULL);
}

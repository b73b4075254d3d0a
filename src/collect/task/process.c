#include "collect/task/process.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static void set_usage(struct process *process, int64_t cpu_time)
{
    process->now = process->stat.usage;
    usage_set(&process->now, USAGE_CPU_TIME, (uint64_t)cpu_time);
    if (procfs_has_exited(&process->stat))
        process->life = LIFE_EXITED;
}

struct process *process_new(struct task_context *context, pid_t pid)
{
    struct process found = {.pid = pid};
    if (!procfs_read_stat(context->proc, pid, 0, &found.stat) ||
        !procfs_read_owner(context->proc, pid, &found.owner))
        return NULL;
    int64_t cpu_time = procfs_cpu_time(context->proc, pid);
    if (cpu_time < 0)
        return NULL;
    found.id = identity_new_id(&context->identity);
    found.life = found.stat.zombie ? LIFE_LEADER_EXITED : LIFE_ALIVE;
    set_usage(&found, cpu_time);
    return memcpy(xmalloc(sizeof found), &found, sizeof found);
}

void process_forget_threads(struct task_context *context, struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        thread_free(context, process->threads.items[i]);
    list_free(&process->threads);
    map_free(&process->threads_by_tid, NULL);
    process->thread_list = THREADS_UNLISTED;
    process->runnable = process->blocked = 0;
    process->counter_mode = COUNTERS_PER_THREAD;
    process->gaps &= ~(unsigned)(GAP_THREADS_REPLACED | GAP_COUNTERS_STOPPED);
}

void process_free(struct task_context *context, struct process *process)
{
    process_forget_threads(context, process);
    entity_release(process->entity);
    free(process);
}

static struct process *parent_of(const struct task_context *context, const struct process *process)
{
    return map_get(&context->processes, (uint64_t)process->stat.ppid);
}

static bool needs_identity(const struct task_context *context, const struct process *process)
{
    bool old = context->interval_start - process->identified_at > IDENTITY_LIFETIME;
    return !process->entity ||
           ((old || identity_is_outdated(&context->identity, process->entity)) &&
            process->life != LIFE_VANISHED && process->scope != SCOPE_LEAVING);
}

static void identify_one(struct task_context *context, struct process *process)
{
    const struct process *parent = parent_of(context, process);
    struct entity *entity =
        identity_of_process(&context->identity, process->id, process->pid, process->owner.uid,
                            &process->stat, process->entity, parent ? parent->entity : NULL);
    entity_release(process->entity);
    process->entity = entity;
    process->identified_at = context->interval_start;
}

/* Identifies the ancestors first, from the oldest down, so that each finds its parent's entity. */
static void identify(struct task_context *context, struct process *process)
{
    struct process *ancestors[ANCESTORS_MAX] = {process};
    size_t length = 1;
    while (length < ANCESTORS_MAX && (process = parent_of(context, process)) &&
           needs_identity(context, process))
        ancestors[length++] = process;
    while (length > 0)
        identify_one(context, ancestors[--length]);
}

struct entity *process_entity(struct task_context *context, struct process *process)
{
    if (needs_identity(context, process))
        identify(context, process);
    return process->entity;
}

/* Whether it depends on the program of a process whether it matches --name. */
static bool is_named_by_program(const struct task_context *context, const struct process *process)
{
    return context->scope->name_count > 0 &&
           !scope_admits(context->scope, process->stat.name, process->owner.uid, "");
}

bool process_is_admitted(struct task_context *context, struct process *process)
{
    if (context->scope->cgroup_count > 0)
        return !process_entity(context, process)->outside;
    if (!is_named_by_program(context, process))
        return scope_admits(context->scope, process->stat.name, process->owner.uid, "");
    struct entity *before =
        process_is_counted(process) && process->entity ? entity_retain(process->entity) : NULL;
    bool outside = process_entity(context, process)->outside;
    entity_release(outside && before ? process->entity : before);
    /* The last row of a process has the name under which it was counted. */
    if (outside && before) {
        process->entity = before;
        process->identified_at = INT64_MIN / 2;
    }
    return !outside;
}

struct thread *process_add_thread(struct task_context *context, struct process *process, pid_t tid)
{
    const struct thread *known = map_get(&process->threads_by_tid, (uint64_t)tid);
    if (known && (!known->vanished || tid == process->pid))
        return NULL;
    uint64_t id = tid == process->pid ? process->id : identity_new_id(&context->identity);
    struct thread *thread = thread_new(context, process->pid, tid, id);
    if (!thread)
        return NULL;
    list_add(&process->threads, thread);
    map_put(&process->threads_by_tid, (uint64_t)tid, thread);
    if (process->thread_list != THREADS_UNLISTED ||
        procfs_started_since(thread->start, context->interval_start))
        thread->then = USAGE_AT_BIRTH;
    else
        thread->exit_reported = thread->exited; /* a main thread that ended long ago */
    return thread;
}

struct thread_listing {
    struct task_context *context;
    struct process *process;
};

static void on_thread(pid_t tid, void *argument)
{
    const struct thread_listing *listing = argument;
    process_add_thread(listing->context, listing->process, tid);
}

static size_t living_threads(const struct process *process)
{
    size_t living = 0;
    for (size_t i = 0; i < process->threads.length; i++)
        living += !((const struct thread *)process->threads.items[i])->exited;
    return living;
}

void process_list_threads(struct task_context *context, struct process *process)
{
    procfs_list(context->proc, process->pid, on_thread, &(struct thread_listing){context, process});
}

void process_measure_thread_lead(const struct task_context *context, struct process *process)
{
    int64_t lead =
        procfs_cpu_time(context->proc, process->pid) - (int64_t)process->now.values[USAGE_CPU_TIME];
    process->thread_lead_now = MAX(lead, 0);
}

static void count_waiting(struct process *process)
{
    process->runnable = process->blocked = 0;
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        process->runnable += !thread->exited && thread->state == STATE_RUNNABLE;
        process->blocked += !thread->exited && thread->state == STATE_BLOCKED;
    }
}

static bool has_waiting_thread(const struct process *process)
{
    return process->runnable > 0 || process->blocked > 0;
}

enum task_state process_state(const struct process *process)
{
    if (process_has_exited(process))
        return STATE_UNKNOWN;
    if (has_waiting_thread(process))
        return process->blocked > 0 ? STATE_BLOCKED : STATE_RUNNABLE;
    return MAX(process->stat.state, STATE_SLEEPING);
}

static void observe_threads(struct task_context *context, struct process *process)
{
    /* A command's total is read from the whole process, so the threads must not lag behind. */
    for (size_t i = 0; i < process->threads.length; i++)
        thread_observe(context, process->threads.items[i], process->descendant);
    if (process->stat.threads == 1)
        process_add_thread(context, process, process->pid);
    else if (living_threads(process) + process->stat.zombie != (size_t)process->stat.threads)
        process_list_threads(context, process);
    process_measure_thread_lead(context, process);
    count_waiting(process);
}

void process_baseline(struct task_context *context, struct process *process)
{
    observe_threads(context, process);
    for (size_t i = 0; i < process->threads.length; i++)
        thread_restart(context, process->threads.items[i]);
    process->thread_lead_then = process->thread_lead_now;
    /* The clock of a running process moves by the kernel's ticks, which can be this long. */
    bool late = process->thread_lead_now > 10 * MILLISECOND;
    process->thread_list = late ? THREADS_LISTED_LATE : THREADS_LISTED;
}

void process_note_waiting(struct task_context *context, struct process *process, pid_t tid,
                          enum task_state state)
{
    if (!state_is_waiting(state) ||
        scope_awaits_exec(context->scope, process->pid, process->stat.name))
        return;
    if (process->thread_list == THREADS_UNLISTED && !process_is_active(process))
        process_baseline(context, process);
    struct thread *thread = map_get(&process->threads_by_tid, (uint64_t)tid);
    if (thread && thread->state != state) {
        thread_set_state(context, thread, state);
        count_waiting(process);
    }
}

void process_start_counting(struct task_context *context, struct process *process)
{
    process->scope = SCOPE_INSIDE;
    process_mark_active(process);
    bool returning = usage_has(&process->then, USAGE_CPU_TIME);
    if (!returning && procfs_started_since(process->stat.start, context->interval_start)) {
        process->then = USAGE_AT_BIRTH;
        process->thread_list = THREADS_LISTED;
        observe_threads(context, process);
    } else {
        process->then = process->now;
        memset(process->reported_ahead, 0, sizeof process->reported_ahead);
        process->gaps |= GAP_LATE_START;
        process_baseline(context, process);
    }
    identify(context, process);
}

static void lose_threads(struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        thread_vanish(process->threads.items[i]);
}

/*
 * An exec ends all other threads. If a thread other than the main one calls it, that thread takes
 * over the main thread's tid, and the totals under that tid jump.
 */
static bool threads_replaced(const struct task_context *context, struct process *process, bool exec,
                             bool renamed)
{
    const struct thread *leader = map_get(&process->threads_by_tid, (uint64_t)process->pid);
    if (leader && leader->exited && !process->stat.zombie)
        return true;
    if (process->threads.length <= 1 || !(exec || (renamed && process->stat.threads == 1)))
        return false;
    /* A living thread is the new program's, listed before netlink told of the exec. */
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        struct procfs_stat stat;
        if (thread != leader && procfs_read_stat(context->proc, process->pid, thread->tid, &stat))
            return false;
    }
    return true;
}

/* The kernel silently removes a task's counters when an exec gives the task privilege. */
static bool gained_privilege(const struct task_context *context, const struct process *process,
                             const struct procfs_owner *before)
{
    if (!process->owner.dumpable)
        return true;
    if (process->owner.uid != 0)
        return false;
    /* Root may have changed to a user just before, unseen. The real uid still shows that. */
    uint64_t real;
    return before->uid != 0 ||
           (procfs_read_status(context->proc, process->pid, "Uid", &real) && real != 0);
}

static void follow_changes(struct task_context *context, struct process *process,
                           const struct procfs_stat *old_stat, enum read_reason reason)
{
    struct procfs_owner old_owner = process->owner;
    procfs_read_owner(context->proc, process->pid, &process->owner);
    bool exec = reason == READ_AFTER_EXEC;
    bool renamed = strcmp(old_stat->name, process->stat.name) != 0;
    bool user_changed = old_owner.uid != process->owner.uid;
    /* A task that has given up its memory on the way out also seems not to be dumpable. */
    struct procfs_stat after;
    if ((exec || renamed) && process_has_counters(process) &&
        gained_privilege(context, process, &old_owner) &&
        procfs_read_stat(context->proc, process->pid, 0, &after) && after.vsz > 0)
        process->gaps |= GAP_COUNTERS_STOPPED;
    if (exec || renamed || user_changed)
        process->refusal = 0;
    if (threads_replaced(context, process, exec, renamed)) {
        process->gaps |= GAP_THREADS_REPLACED;
        lose_threads(process);
    }
    /* Netlink announces no move between cgroups and no title, so any process that ran may have one.
     */
    if (exec || renamed || user_changed || old_stat->ppid != process->stat.ppid ||
        context->scope->cgroup_count > 0 || context->detail.cgroups ||
        is_named_by_program(context, process))
        process->identified_at = INT64_MIN / 2;
    if (exec)
        name_lookup_note_exec(context->identity.names, process->entity);
}

/* The clock of the process has not moved, so its sleeping threads have not run. */
static void observe_waiting_threads(struct task_context *context, struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        if (!state_is_waiting(thread->state))
            continue;
        thread_observe(context, thread, true);
        if (thread_activity(context, thread) == ACTIVITY_STUCK)
            process->activity = PROCESS_STUCK;
    }
    process_measure_thread_lead(context, process);
    count_waiting(process);
}

static void follow_threads(struct task_context *context, struct process *process)
{
    process_note_waiting(context, process, process->pid, process->stat.state);
    if (process_is_active(process))
        observe_threads(context, process);
    else if (has_waiting_thread(process))
        observe_waiting_threads(context, process);
}

void process_observe(struct task_context *context, struct process *process, enum read_reason reason)
{
    if (process_has_exited(process) || process->scope == SCOPE_LEAVING)
        return;
    int64_t seen = (int64_t)process->now.values[USAGE_CPU_TIME];
    int64_t cpu_time = procfs_cpu_time(context->proc, process->pid);
    /* The clock lags for a process that has just woken, and a command's total has that work. */
    if (cpu_time == seen && reason == READ_AT_TICK && process->stat.state != STATE_RUNNABLE &&
        !has_waiting_thread(process) && !process->descendant)
        return;

    struct procfs_stat stat;
    bool found = cpu_time >= seen && procfs_read_stat(context->proc, process->pid, 0, &stat);
    if (!found || stat.start != process->stat.start) {
        process->life = LIFE_VANISHED;
        process_mark_active(process);
        lose_threads(process);
        return;
    }
    if (stat.zombie)
        cpu_time = MAX(cpu_time, procfs_cpu_time(context->proc, process->pid));
    struct procfs_stat old_stat = process->stat;
    struct usage old_usage = process->now;
    process->stat = stat;
    set_usage(process, cpu_time);
    if (process_is_active(process) || usage_grew(&old_usage, &process->now) ||
        process_has_exited(process))
        process->activity = PROCESS_RAN;
    follow_changes(context, process, &old_stat, reason);
    if (process_is_counted(process) && !(process->gaps & GAP_THREADS_REPLACED))
        follow_threads(context, process);
    for (size_t i = 0; process_has_exited(process) && i < process->threads.length; i++)
        ((struct thread *)process->threads.items[i])->exited = true;
}

bool process_has_counters(const struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        if (((const struct thread *)process->threads.items[i])->counter)
            return true;
    return false;
}

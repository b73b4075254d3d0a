#include "collect/task/process.h"

#include "util/alloc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void set_usage(struct process *process, int64_t cpu_time)
{
    process->now = process->stat.usage;
    usage_set(&process->now, USAGE_CPU_TIME, (uint64_t)cpu_time);
    /* A main thread that exits before the others is a zombie too. */
    process->exited = process->stat.zombie && process->stat.threads == 1;
}

struct process *process_new(struct task_context *ledger, pid_t pid)
{
    struct process found = {.pid = pid};
    if (!procfs_read_stat(ledger->proc, pid, 0, &found.stat) ||
        !procfs_read_owner(ledger->proc, pid, &found.owner))
        return NULL;
    int64_t cpu_time = procfs_read_cpu_time(ledger->proc, pid);
    if (cpu_time < 0)
        return NULL;
    set_usage(&found, cpu_time);
    found.id = ++ledger->last_id;
    found.leader_exited = found.stat.zombie;

    struct process *process = xmalloc(sizeof *process);
    if (process)
        *process = found;
    else
        ledger->out_of_memory = true;
    return process;
}

void process_forget_threads(struct task_context *ledger, struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        thread_free(ledger, process->threads.items[i]);
    list_free(&process->threads);
    map_free(&process->threads_by_tid, NULL);
    process->listed = process->inherited = process->scrambled = process->stopped = false;
}

void process_free(struct task_context *ledger, struct process *process)
{
    process_forget_threads(ledger, process);
    entity_release(process->task);
    free(process);
}

static struct process *parent_of(const struct task_context *ledger, const struct process *process)
{
    return map_get(ledger->processes, (uint64_t)process->stat.ppid);
}

static bool needs_identity(const struct task_context *ledger, const struct process *process)
{
    bool old = ledger->opened - process->identified_at > IDENTITY_LIFETIME;
    return !process->task || (old && !process->vanished && !process->leaving);
}

static void identify_one(struct task_context *ledger, struct process *process)
{
    const struct process *known = parent_of(ledger, process);
    struct entity *parent =
        identify_parent(&ledger->identifier, process->stat.ppid, process->stat.start,
                        known ? known->task : NULL, process->task);
    struct entity *task =
        identify_process(&ledger->identifier, process->id, process->pid, process->owner.uid,
                         &process->stat, process->task, parent);
    entity_release(parent);
    if (!task) {
        ledger->out_of_memory = true;
        return;
    }
    entity_release(process->task);
    process->task = task;
    process->identified_at = ledger->opened;
}

/* Its ancestors first, from the oldest down, so that each finds its parent's task. */
static void identify(struct task_context *ledger, struct process *process)
{
    struct process *line[LINEAGE_MAX] = {process};
    size_t length = 1;
    while (length < LINEAGE_MAX && (process = parent_of(ledger, process)) &&
           needs_identity(ledger, process))
        line[length++] = process;
    while (length > 0)
        identify_one(ledger, line[--length]);
}

struct entity *process_task(struct task_context *ledger, struct process *process)
{
    if (needs_identity(ledger, process))
        identify(ledger, process);
    return process->task;
}

struct thread *process_add_thread(struct task_context *ledger, struct process *process, pid_t tid)
{
    const struct thread *known = map_get(&process->threads_by_tid, (uint64_t)tid);
    if (known && (!known->vanished || tid == process->pid))
        return NULL;
    uint64_t id = tid == process->pid ? process->id : ++ledger->last_id;
    struct thread *thread = thread_new(ledger, process->pid, tid, id);
    if (!thread)
        return NULL;
    if (!list_add(&process->threads, thread)) {
        thread_free(ledger, thread);
        ledger->out_of_memory = true;
        return NULL;
    }
    ledger->out_of_memory |= !map_put(&process->threads_by_tid, (uint64_t)tid, thread);
    if (process->listed || procfs_started_since(thread->start, ledger->opened))
        thread->then = USAGE_AT_BIRTH;
    else
        thread->reported = thread->exited; /* a main thread that ended long ago */
    return thread;
}

struct listing {
    struct task_context *ledger;
    struct process *process;
};

static void on_thread(pid_t tid, void *context)
{
    const struct listing *listing = context;
    process_add_thread(listing->ledger, listing->process, tid);
}

static size_t living_threads(const struct process *process)
{
    size_t living = 0;
    for (size_t i = 0; i < process->threads.length; i++)
        living += !((const struct thread *)process->threads.items[i])->exited;
    return living;
}

static void list_threads(struct task_context *ledger, struct process *process)
{
    procfs_list(ledger->proc, process->pid, on_thread, &(struct listing){ledger, process});
}

void process_measure_lead(const struct task_context *ledger, struct process *process)
{
    int64_t lead = procfs_read_cpu_time(ledger->proc, process->pid) -
                   (int64_t)process->now.values[USAGE_CPU_TIME];
    process->lead_now = MAX(lead, 0);
}

static void observe_threads(struct task_context *ledger, struct process *process)
{
    /* A command's total follows the process, and so its threads must not lag behind that. */
    for (size_t i = 0; i < process->threads.length; i++)
        thread_observe(ledger, process->threads.items[i], process->descendant);
    if (process->stat.threads == 1)
        process_add_thread(ledger, process, process->pid);
    else if (living_threads(process) + process->stat.zombie != (size_t)process->stat.threads)
        list_threads(ledger, process);
    process_measure_lead(ledger, process);
}

void process_baseline(struct task_context *ledger, struct process *process)
{
    observe_threads(ledger, process);
    for (size_t i = 0; i < process->threads.length; i++)
        thread_restart(ledger, process->threads.items[i]);
    process->lead_then = process->lead_now;
    /* The clock of a running process moves by the kernel's ticks, which can be this long. */
    process->listed_late = process->lead_now > 10 * MILLISECOND;
    process->listed = true;
}

void process_begin(struct task_context *ledger, struct process *process)
{
    process->counted = process->ran = true;
    bool returning = usage_has(&process->then, USAGE_CPU_TIME);
    if (!returning && procfs_started_since(process->stat.start, ledger->opened)) {
        process->then = USAGE_AT_BIRTH;
        process->listed = true;
        observe_threads(ledger, process);
    } else {
        process->then = process->now;
        memset(process->ahead, 0, sizeof process->ahead);
        process->late = true;
        process_baseline(ledger, process);
    }
    identify(ledger, process);
}

static void lose_threads(struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        thread_vanish(process->threads.items[i]);
}

static void vanish(struct process *process)
{
    process->exited = process->vanished = process->ran = true;
    lose_threads(process);
}

/*
 * An exec ends all other threads. If it was not the main thread's, the caller takes over that
 * one's tid, and the totals under that tid jump.
 */
static bool threads_replaced(const struct task_context *ledger, struct process *process, bool exec,
                             bool renamed)
{
    const struct thread *leader = map_get(&process->threads_by_tid, (uint64_t)process->pid);
    if (leader && leader->exited && !process->stat.zombie)
        return true;
    if (process->threads.length <= 1 || !(exec || (renamed && process->stat.threads == 1)))
        return false;
    /* Threads that are alive are the new program's, listed before the news of its exec came. */
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        struct procfs_stat stat;
        if (thread != leader && procfs_read_stat(ledger->proc, process->pid, thread->tid, &stat))
            return false;
    }
    return true;
}

/* The kernel removes a task's counters, without a word, when an exec gives it privilege. */
static bool gained_privilege(const struct task_context *ledger, const struct process *process,
                             const struct procfs_owner *before)
{
    if (!process->owner.dumpable)
        return true;
    if (process->owner.uid != 0)
        return false;
    /* Root may have become a user just before, unseen. The real uid still tells. */
    uint64_t real;
    return before->uid != 0 ||
           (procfs_read_status(ledger->proc, process->pid, "Uid", &real) && real != 0);
}

static void follow_changes(struct task_context *ledger, struct process *process,
                           const struct procfs_stat *old_stat, enum cue cue)
{
    struct procfs_owner old_owner = process->owner;
    procfs_read_owner(ledger->proc, process->pid, &process->owner);
    bool exec = cue == CUE_EXEC;
    bool renamed = strcmp(old_stat->name, process->stat.name) != 0;
    bool reowned = old_owner.uid != process->owner.uid;
    /* A task that has given up its memory on the way out also seems not to be dumpable. */
    struct procfs_stat after;
    if ((exec || renamed) && process_has_counters(process) &&
        gained_privilege(ledger, process, &old_owner) &&
        procfs_read_stat(ledger->proc, process->pid, 0, &after) && after.vsz > 0)
        process->stopped = true;
    if (exec || renamed || reowned)
        process->refusal = 0;
    if (threads_replaced(ledger, process, exec, renamed)) {
        process->scrambled = true;
        lose_threads(process);
    }
    if (exec || renamed || reowned || old_stat->ppid != process->stat.ppid ||
        ledger->watches_cgroups || ledger->detail.cgroups)
        process->identified_at = INT64_MIN / 2;
}

void process_observe(struct task_context *ledger, struct process *process, enum cue cue)
{
    if (process->exited || process->leaving)
        return;
    int64_t seen = (int64_t)process->now.values[USAGE_CPU_TIME];
    int64_t cpu_time = procfs_read_cpu_time(ledger->proc, process->pid);
    /* The clock lags for a process that has just woken, and a command's total has that work. */
    if (cpu_time == seen && cue == CUE_TICK && !process->stat.running && !process->descendant)
        return;

    struct procfs_stat stat;
    bool found = cpu_time >= seen && procfs_read_stat(ledger->proc, process->pid, 0, &stat);
    /* The read fails in the moment in which an exec swaps the main thread. */
    if (!found && cpu_time >= seen)
        found = procfs_read_stat(ledger->proc, process->pid, 0, &stat);
    if (!found || stat.start != process->stat.start) {
        vanish(process);
        return;
    }
    if (stat.zombie)
        cpu_time = MAX(cpu_time, procfs_read_cpu_time(ledger->proc, process->pid));
    struct procfs_stat old_stat = process->stat;
    struct usage old_usage = process->now;
    process->stat = stat;
    set_usage(process, cpu_time);
    process->starved = cpu_time == seen && stat.running && old_stat.running && cue != CUE_EXEC;
    process->ran |= usage_grew(&old_usage, &process->now) || process->exited || process->starved;
    follow_changes(ledger, process, &old_stat, cue);
    if (process->counted && process->ran && !process->scrambled)
        observe_threads(ledger, process);
    for (size_t i = 0; process->exited && i < process->threads.length; i++)
        ((struct thread *)process->threads.items[i])->exited = true;
}

static bool attach(struct task_context *ledger, struct process *process, struct thread *thread,
                   unsigned flags)
{
    if (thread->exited || thread->counter || process->refusal == QUALITY_DENIED ||
        ledger->counters >= ledger->engine->capacity)
        return false;
    int failure = thread_attach(ledger, thread, flags);
    if (failure == EACCES || failure == EPERM)
        process->refusal = QUALITY_DENIED;
    else
        process->refusal = failure == EBUSY ? QUALITY_NOT_SCHEDULED : 0;
    return failure == 0;
}

bool process_attach_thread(struct task_context *ledger, struct process *process,
                           struct thread *thread)
{
    return attach(ledger, process, thread, 0);
}

/* Returns true if every living thread has a counter. */
static bool attach_each(struct task_context *ledger, struct process *process, unsigned flags)
{
    bool all = true;
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        if (!attach(ledger, process, thread, flags) && !thread->counter) {
            if (!process->refusal)
                thread_observe(ledger, thread, false);
            all &= thread->exited;
        }
    }
    return all;
}

/*
 * A thread that is born while the others get their counters may or may not have inherited one.
 * Only if none was born is each counted exactly once.
 */
static bool attach_inherited(struct task_context *ledger, struct process *process, unsigned flags)
{
    enum { TRIES = 3 };
    for (int tries = 0; tries < TRIES && !process->refusal; tries++) {
        size_t threads = process->threads.length;
        bool all = attach_each(ledger, process, flags | PERF_THREADS);
        list_threads(ledger, process);
        if (all && process->threads.length == threads)
            return true;
        process_detach(ledger, process);
    }
    return false;
}

/* Whether a newborn has used CPU time that none of the threads with a counter accounts for. */
static bool has_unmetered_past(const struct task_context *ledger, const struct process *process)
{
    if (process->then.values[USAGE_CPU_TIME] > 0 || !ledger->exact_times)
        return false;
    uint64_t metered = 0;
    for (size_t i = 0; i < process->threads.length; i++) {
        const struct thread *thread = process->threads.items[i];
        metered += thread->metered ? thread->now.values[USAGE_CPU_TIME] : 0;
    }
    return metered < process->now.values[USAGE_CPU_TIME];
}

bool process_attach(struct task_context *ledger, struct process *process, unsigned flags)
{
    if (ledger->engine->follows_threads && !ledger->detail.threads) {
        process_detach(ledger, process);
        process->inherited =
            attach_inherited(ledger, process, flags) && process_has_counters(process);
        process->predated = has_unmetered_past(ledger, process);
    }
    if (!process->inherited)
        attach_each(ledger, process, flags);
    return process_has_counters(process);
}

void process_detach(struct task_context *ledger, struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        thread_detach(ledger, process->threads.items[i]);
    process->inherited = false;
}

void process_close(struct task_context *ledger, struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++) {
        struct thread *thread = process->threads.items[i];
        bool metered = thread->metered;
        thread_read(ledger, thread);
        thread_detach(ledger, thread);
        thread->metered = metered;
    }
}

bool process_has_counters(const struct process *process)
{
    for (size_t i = 0; i < process->threads.length; i++)
        if (((const struct thread *)process->threads.items[i])->counter)
            return true;
    return false;
}

#include "collect/profile/attachment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/cgroup_paths.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

struct attached_thread {
    pid_t tid;
    uint64_t first_event; /* it may also have inherited earlier ones, which would count it twice */
    uint64_t attached_at; /* when pmctop opened events on it, or 0 if it only inherited them */
    unsigned ended_in;    /* the interval, counted from 1, in which it lost its events; or 0 */
};

struct id_list {
    pid_t *ids;
    size_t length;
    size_t capacity;
};

static void add_id(int id, void *context)
{
    struct id_list *list = context;
    list->ids = array_reserve(list->ids, &list->capacity, list->length + 1, sizeof(pid_t));
    list->ids[list->length++] = id;
}

static bool is_of_tasks(const struct profile_target *target)
{
    return target->key && grouping_is_tasks(target->grouping);
}

static bool is_listed(const struct scope *scope, pid_t pid)
{
    bool listed = scope->pid_count == 0;
    for (size_t i = 0; i < scope->pid_count; i++)
        listed |= scope->pids[i] == pid;
    return listed;
}

/* The descendants of a launched command need no test here, since only they have events. */
bool attachment_wants(const void *attachment, const struct entity *process)
{
    const struct attachment *self = attachment;
    const struct scope *scope = self->events->scope;
    return is_listed(scope, process->pid) &&
           (scope_admits(scope, process->name, process->uid, process->cgroup) ||
            scope_admits(scope, process->program, process->uid, process->cgroup)) &&
           (self->target.grouping == GROUP_THREAD || profile_target_has(&self->target, process));
}

/* The exec of a launched command turns the events on just before it changes the name. */
bool attachment_wants_sample(const struct attachment *attachment, const struct entity *process,
                             const struct sample_record *sample)
{
    const struct attached_thread *thread = map_get(&attachment->threads, sample->tid);
    return (!thread || sample->id >= thread->first_event) &&
           !scope_awaits_exec(attachment->events->scope, process->pid, process->name);
}

/* pmctop adopts the command's orphans. Its children that are older than the command are inherited.
 */
static bool is_of_command(const struct attachment *attachment, const struct entity *process)
{
    pid_t command = attachment->events->scope->command;
    while (process->parent && process->ppid != getpid())
        process = process->parent;
    return process->pid == command ||
           (process->ppid == getpid() && !scope_is_own_helper(process->name) &&
            process->start_time >
                sampled_processes_get(attachment->processes, command)->entity->start_time);
}

/* Any process of a launched command can start one that is wanted, and must pass the events on. */
static bool needs_events(const struct attachment *attachment, const struct entity *process)
{
    const struct scope *scope = attachment->events->scope;
    const struct profile_target *target = &attachment->target;
    if (is_of_tasks(target))
        return profile_target_has(target, process);
    if (scope->command)
        return is_of_command(attachment, process);
    return process->pid != getpid() && attachment_wants(attachment, process);
}

/* Returns the perf_flag that says who inherits the events of a thread. */
static unsigned heirs(const struct attachment *attachment)
{
    const struct profile_target *target = &attachment->target;
    const struct sampling_events *events = attachment->events;
    bool alone = events->scope->pid_count > 0 || (is_of_tasks(target) && !target->subtree);
    if (target->grouping == GROUP_THREAD)
        return 0;
    return alone && events->machine->follows_threads ? PERF_THREADS : PERF_DESCENDANTS;
}

static void put_thread(struct attachment *attachment, struct attached_thread thread)
{
    struct attached_thread *place = map_get(&attachment->threads, (uint64_t)thread.tid);
    if (!place) {
        place = xmalloc(sizeof *place);
        map_put(&attachment->threads, (uint64_t)thread.tid, place);
    }
    *place = thread;
}

static bool has_events(const struct attachment *attachment, pid_t tid)
{
    const struct attached_thread *thread = map_get(&attachment->threads, (uint64_t)tid);
    return thread && !thread->ended_in;
}

/* The kernel reports an exit also when it takes the events off a process that gains privilege. */
bool attachment_follow(struct attachment *attachment, const struct perf_event_header *record)
{
    bool is_fork = record->type == PERF_RECORD_FORK;
    if (!is_fork && record->type != PERF_RECORD_EXIT)
        return true;
    const struct task_record *task = (const void *)record;
    if (is_fork && task->pid != task->parent_pid && heirs(attachment) != PERF_DESCENDANTS)
        return false;
    if (!attachment->per_thread)
        return true;
    struct attached_thread *thread = map_get(&attachment->threads, task->tid);
    const struct attached_thread *parent = map_get(&attachment->threads, task->parent_tid);
    if (thread && thread->attached_at > record_time(record))
        return true;
    if (is_fork)
        put_thread(attachment,
                   (struct attached_thread){(pid_t)task->tid,
                                            .first_event = parent ? parent->first_event : 0});
    else if (thread)
        thread->ended_in = attachment->intervals + 1;
    return true;
}

/* Returns 0 or an errno. */
static int add_thread(struct attachment *attachment, pid_t tid, unsigned flags)
{
    struct attached_thread thread = {tid, attachment->events->last_id + 1,
                                     .attached_at = (uint64_t)clock_read(CLOCK_MONOTONIC)};
    int cause = sampling_events_add_thread(attachment->events, tid, flags);
    if (!cause)
        put_thread(attachment, thread);
    else if (cause != ESRCH)
        attachment->refusal = cause;
    return cause;
}

/*
 * A thread that starts before its creator has events inherits none, so the threads are listed until
 * none is new. Returns whether any thread has events.
 */
static bool add_process(struct attachment *attachment, struct sampled_process *process)
{
    enum { LISTINGS_MAX = 4 };
    const struct entity *entity = process->entity;
    unsigned flags =
        heirs(attachment) |
        (scope_awaits_exec(attachment->events->scope, entity->pid, entity->name) ? PERF_ON_EXEC
                                                                                 : 0U);
    bool any = false;
    bool found_new = true;
    for (int i = 0; found_new && !process->is_refused && i < LISTINGS_MAX; i++) {
        struct id_list threads = {0};
        procfs_list(attachment->processes->identity.proc, entity->pid, add_id, &threads);
        found_new = false;
        /* The newest threads are the likeliest to end soon, and to start others. */
        while (threads.length > 0 && !process->is_refused) {
            pid_t tid = threads.ids[--threads.length];
            if (!has_events(attachment, tid)) {
                int cause = add_thread(attachment, tid, flags);
                process->is_refused = cause && cause != ESRCH;
                /* A main thread that has ended is listed for as long as its process lives. */
                found_new |= cause != ESRCH || tid != entity->pid;
            }
            any |= has_events(attachment, tid);
        }
        free(threads.ids);
    }
    return any;
}

/* A row tells of an exit up to an interval after the kernel's record has. */
static void forget_ended_threads(struct attachment *attachment)
{
    struct list all = map_values(&attachment->threads);
    for (size_t i = 0; i < all.length; i++) {
        struct attached_thread *thread = all.items[i];
        if (thread->ended_in && thread->ended_in <= attachment->intervals) {
            map_remove(&attachment->threads, (uint64_t)thread->tid);
            free(thread);
        }
    }
    list_free(&all);
}

/* In the first interval, a process that is gone may have ended before the sampling began. */
bool attachment_end_interval(struct attachment *attachment, const pid_t *pids, size_t pid_count)
{
    bool missed = false;
    for (size_t i = 0; attachment->per_thread && i < pid_count; i++) {
        if (has_events(attachment, pids[i]))
            continue;
        size_t before = attachment->events->length;
        bool had_events = map_get(&attachment->threads, (uint64_t)pids[i]) != NULL;
        had_events |=
            add_process(attachment, sampled_processes_get(attachment->processes, pids[i]));
        missed |= attachment->events->length > before || (!had_events && attachment->intervals > 0);
    }
    forget_ended_threads(attachment);
    attachment->intervals++;
    return missed;
}

/* The processes that may belong to the target. */
static struct id_list list_candidates(const struct attachment *attachment)
{
    const struct scope *scope = attachment->events->scope;
    const struct profile_target *target = &attachment->target;
    struct id_list pids = {0};
    if (is_of_tasks(target) && !target->subtree)
        add_id((int)target->key, &pids);
    else if (scope->pid_count == 0)
        procfs_list(attachment->processes->identity.proc, 0, add_id, &pids);
    else
        for (size_t i = 0; i < scope->pid_count; i++)
            add_id(scope->pids[i], &pids);
    return pids;
}

static void add_all_processes(struct attachment *attachment)
{
    struct id_list pids = list_candidates(attachment);
    attachment->per_thread = true;
    for (size_t i = 0; i < pids.length; i++) {
        struct sampled_process *process = sampled_processes_get(attachment->processes, pids.ids[i]);
        if (needs_events(attachment, process->entity))
            add_process(attachment, process);
    }
    free(pids.ids);
}

/* The target has only a hash of its path, so the path comes from one of its processes. */
static void find_cgroup(struct attachment *attachment)
{
    struct id_list pids = list_candidates(attachment);
    for (size_t i = 0; i < pids.length && !attachment->cgroup; i++) {
        const struct entity *process =
            sampled_processes_get(attachment->processes, pids.ids[i])->entity;
        if (profile_target_has(&attachment->target, process))
            attachment->cgroup = xstrdup(process->cgroup);
    }
    free(pids.ids);
}

static bool add_cgroup(struct attachment *attachment, const char *path)
{
    int folder = cgroup_paths_open(attachment->processes->identity.proc, "perf_event", path);
    bool added = folder >= 0 && sampling_events_add_cgroup(attachment->events, folder) == 0;
    file_close(&folder);
    if (added)
        attachment->processes->usual_cgroup = path;
    return added;
}

/* The events of a cgroup also sample the cgroups below it. */
static bool is_covered(const struct scope *scope, size_t index)
{
    const char *path = scope->cgroups[index];
    for (size_t i = 0; i < scope->cgroup_count; i++)
        if (cgroup_paths_contain(scope->cgroups[i], path) &&
            (i < index || strcmp(scope->cgroups[i], path) != 0))
            return true;
    return false;
}

/* Events on CPUs see new processes from their start, and need no descriptors for each thread. */
static bool add_on_cpus(struct attachment *attachment)
{
    const struct scope *scope = attachment->events->scope;
    if (attachment->target.key && attachment->target.grouping == GROUP_CGROUP) {
        find_cgroup(attachment);
        return attachment->cgroup && add_cgroup(attachment, attachment->cgroup);
    }
    for (size_t i = 0; i < scope->cgroup_count; i++)
        if (!is_covered(scope, i) && !add_cgroup(attachment, scope->cgroups[i]))
            return false;
    return scope->cgroup_count > 0 || sampling_events_add_everything(attachment->events) == 0;
}

/* A process with very many threads, on very many CPUs, is cheaper to find among all samples. */
static void retry_on_cpus(struct attachment *attachment)
{
    sampling_events_truncate(attachment->events, 0);
    map_free(&attachment->threads, free);
    attachment->per_thread = !add_on_cpus(attachment);
    attachment->refusal = attachment->per_thread ? EMFILE : 0;
}

bool attachment_open(struct attachment *attachment)
{
    const struct scope *scope = attachment->events->scope;
    const struct profile_target *target = &attachment->target;
    bool wide = sampling_events_can_be_wide(attachment->events);
    bool of_tasks = is_of_tasks(target) || scope->pid_count > 0 || scope->command;
    if (target->grouping == GROUP_THREAD) {
        add_thread(attachment, (pid_t)target->key, 0);
    } else if (of_tasks || !wide || !add_on_cpus(attachment)) {
        sampling_events_truncate(attachment->events, 0);
        add_all_processes(attachment);
        if (attachment->refusal == EMFILE && of_tasks && wide &&
            (is_of_tasks(target) || !scope->command))
            retry_on_cpus(attachment);
    }
    return attachment->events->length > 0 || !attachment->refusal;
}

void attachment_reopen(struct attachment *attachment)
{
    bool has_threads = attachment->per_thread || attachment->target.grouping == GROUP_THREAD;
    if (!has_threads && !add_on_cpus(attachment))
        attachment->refusal = errno ? errno : ENOENT;
    struct list all = map_values(&attachment->threads);
    for (size_t i = 0; i < all.length; i++) {
        struct attached_thread *thread = all.items[i];
        if (!thread->ended_in && add_thread(attachment, thread->tid, heirs(attachment)) != 0)
            thread->ended_in = attachment->intervals + 1;
    }
    list_free(&all);
}

void attachment_free(struct attachment *attachment)
{
    map_free(&attachment->threads, free);
    free(attachment->cgroup);
}

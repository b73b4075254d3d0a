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
bool attachment_wants(const struct attachment *attachment, const struct entity *process, pid_t tid)
{
    const struct scope *scope = attachment->events->scope;
    const struct profile_target *target = &attachment->target;
    if (!is_listed(scope, process->pid) ||
        !scope_admits(scope, process->name, process->uid, process->cgroup))
        return false;
    return target->grouping == GROUP_THREAD ? (uint64_t)tid == target->key
                                            : profile_target_has(target, process);
}

/* pmctop adopts the command's orphans. */
static bool is_of_command(const struct scope *scope, const struct entity *process)
{
    while (process->parent && process->ppid != getpid())
        process = process->parent;
    return process->pid == scope->command ||
           (process->ppid == getpid() && !scope_is_own_helper(process->name));
}

/* Any process of a launched command can start one that is wanted, and must pass the events on. */
static bool needs_events(const struct attachment *attachment, const struct entity *process)
{
    const struct scope *scope = attachment->events->scope;
    const struct profile_target *target = &attachment->target;
    if (is_of_tasks(target))
        return profile_target_has(target, process);
    if (scope->command)
        return is_of_command(scope, process);
    return process->pid != getpid() && attachment_wants(attachment, process, process->pid);
}

static unsigned flags_for(const struct attachment *attachment, const struct entity *process)
{
    const struct profile_target *target = &attachment->target;
    const struct sampling_events *events = attachment->events;
    bool alone = events->scope->pid_count > 0 || (is_of_tasks(target) && !target->subtree);
    bool waits =
        process->pid == events->scope->command && strcmp(process->name, SCOPE_WAITING_NAME) == 0;
    return (alone && events->machine->follows_threads ? PERF_THREADS : PERF_DESCENDANTS) |
           (waits ? PERF_ON_EXEC : 0U);
}

static void add_thread(struct attachment *attachment, pid_t tid, unsigned flags)
{
    int cause = sampling_events_add_thread(attachment->events, tid, flags);
    if (cause && cause != ESRCH)
        attachment->refusal = cause;
}

/* All threads are listed first, since one that starts later inherits its creator's events. */
static void add_process(struct attachment *attachment, struct sampled_process *process)
{
    struct id_list threads = {0};
    process->attached = true;
    process->exited = false;
    process->first_event = attachment->events->last_id + 1;
    procfs_list(attachment->processes->identity.proc, process->entity->pid, add_id, &threads);
    for (size_t i = 0; i < threads.length; i++)
        add_thread(attachment, threads.ids[i], flags_for(attachment, process->entity));
    free(threads.ids);
}

/* The kernel reports an exit also when it takes the events off a process that gains privilege. */
void attachment_add(struct attachment *attachment, pid_t pid)
{
    if (!attachment->per_thread)
        return;
    struct sampled_process *process = sampled_processes_get(attachment->processes, pid);
    size_t before = attachment->events->length;
    uint64_t first_event = process->first_event;
    bool exited = process->exited;
    if ((process->attached && !exited) || !needs_events(attachment, process->entity))
        return;
    add_process(attachment, process);
    if (attachment->events->length > before) {
        attachment->started_late = true;
    } else {
        process->first_event = first_event;
        process->exited = exited;
    }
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
    for (size_t i = 0; i < pids.length; i++)
        attachment_add(attachment, pids.ids[i]);
    attachment->started_late = false;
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

/* The controller perf_event has a hierarchy of its own under version 1, or is in the unified one.
 */
static bool add_cgroup(struct attachment *attachment, const char *path)
{
    static const char *const mounts[] = {"/sys/fs/cgroup/perf_event", "/sys/fs/cgroup/unified",
                                         "/sys/fs/cgroup"};
    bool added = false;
    for (size_t i = 0; *path && !added && i < COUNT_OF(mounts); i++) {
        char name[IDENTITY_TEXT_SIZE + 32];
        text_format(name, sizeof name, "%s%s", mounts[i], path);
        int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        added = folder >= 0 && sampling_events_add_cgroup(attachment->events, folder) == 0;
        file_close(&folder);
    }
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
    if (attachment->target.key && grouping_uses_cgroups(attachment->target.grouping)) {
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

void attachment_free(struct attachment *attachment)
{
    free(attachment->cgroup);
}

/* The collector that gives each snapshot its profile, and ties the samples to the snapshot's rows.
 */
#include <stdlib.h>
#include <string.h>

#include "collect/collector.h"
#include "collect/profile/profiler.h"
#include "util/alloc.h"

/* How long a snapshot waits for the unwinder. Nothing follows the last one, so that waits longer.
 */
#define STACKS_TIMEOUT (80 * MILLISECOND)
#define LAST_STACKS_TIMEOUT (6 * SECOND)

struct profile_collector {
    struct collector base;
    struct procfs *proc;
    const struct name_lookup *names;
    struct profiler *profiler;
    struct profile_request request; /* of the interval that is under way */
    bool awaits_profile;

    /* By TID, the tasks of this snapshot's rows and of the last one's, whose samples may be late.
     */
    struct map tasks;
    struct map earlier_tasks;

    pid_t unwinder;
    int64_t unwinder_time; /* its CPU time at the last snapshot */
};

static bool is_wanted(const struct collector_setup *setup)
{
    return setup->detail.profile.frequency || setup->detail.may_profile;
}

static struct collector *open_collector(const struct collector_setup *setup, struct run *run,
                                        struct error *error)
{
    struct sampling_setup sampling = {setup->engine->machine,
                                      setup->events,
                                      run,
                                      setup->scope,
                                      setup->program,
                                      setup->descriptors,
                                      name_lookup_rules(setup->names)};
    struct profiler *profiler = profiler_start(&sampling, &setup->detail.profile, error);
    if (!profiler)
        return NULL;
    struct profile_collector *self = xmalloc(sizeof *self);
    *self = (struct profile_collector){.base.fd = -1,
                                       .proc = setup->proc,
                                       .names = setup->names,
                                       .profiler = profiler,
                                       .request = setup->detail.profile};
    return &self->base;
}

static void close_collector(struct collector *collector)
{
    struct profile_collector *self = (struct profile_collector *)collector;
    profiler_free(self->profiler);
    map_free(&self->tasks, entity_release_value);
    map_free(&self->earlier_tasks, entity_release_value);
    free(self);
}

static bool collect(struct collector *collector, const struct sampling_detail *detail,
                    int64_t next_duration, struct snapshot *snapshot, struct error *error)
{
    (void)error;
    struct profile_collector *self = (struct profile_collector *)collector;
    const struct rows *processes = &snapshot->processes;
    self->awaits_profile = self->request.frequency > 0;
    if (!self->awaits_profile && !detail->profile.frequency)
        return true;
    int64_t timeout =
        collector->is_last ? LAST_STACKS_TIMEOUT : MIN(next_duration / 3, STACKS_TIMEOUT);
    struct profiler_order order = {detail->profile, xcalloc(processes->length + 1, sizeof(pid_t)),
                                   .deadline = clock_read(CLOCK_MONOTONIC) + timeout};
    for (size_t i = 0; i < processes->length; i++) {
        const struct row *row = rows_at(processes, i);
        if (profile_target_has(&self->request.target, name_lookup_latest(self->names, row->entity)))
            order.pids[order.pid_count++] = row->entity->pid;
    }
    profiler_send(self->profiler, order);
    self->request = detail->profile;
    return true;
}

static void put_task(struct map *tasks, struct entity *task)
{
    struct entity *old = map_get(tasks, (uint64_t)task->tid);
    map_put(tasks, (uint64_t)task->tid, entity_retain(task));
    entity_release(old);
}

/* A process stands for its main thread. */
static void note_tasks(struct profile_collector *self, const struct snapshot *snapshot)
{
    map_free(&self->earlier_tasks, entity_release_value);
    self->earlier_tasks = self->tasks;
    self->tasks = (struct map){0};
    for (size_t i = 0; i < snapshot->threads.length; i++)
        put_task(&self->tasks, rows_at(&snapshot->threads, i)->entity);
    for (size_t i = 0; i < snapshot->processes.length; i++)
        put_task(&self->tasks, rows_at(&snapshot->processes, i)->entity);
}

static struct entity *find_task(const struct profile_collector *self, pid_t pid, pid_t tid)
{
    struct entity *task = map_get(&self->tasks, (uint64_t)tid);
    task = task ? task : map_get(&self->earlier_tasks, (uint64_t)tid);
    return task && task->pid == pid ? task : NULL;
}

/*
 * Returns, retained, the task of a row for one that the profiler made, or else that task itself.
 * Samples from before an exec keep the name of their own program.
 */
static struct entity *task_of_row(const struct profile_collector *self, struct entity *task)
{
    const struct entity *sampled = entity_process(task);
    struct entity *process = find_task(self, task->pid, task->pid);
    if (!process || process->process)
        return entity_retain(task);
    struct entity renamed = entity_fields(process);
    renamed.name = sampled->name;
    renamed.program = sampled->program;
    process = strcmp(process->name, sampled->name) == 0 ? entity_retain(process)
                                                        : entity_new_process(&renamed);
    if (!task->process)
        return process;
    const struct entity *known = find_task(self, task->pid, task->tid);
    known = known ? known : task;
    struct entity *thread = NULL;
    entity_update_thread(&thread, process, known->id, known->tid, known->start_time, known->name);
    entity_release(process);
    return thread;
}

static void add_unwinder_cost(struct profile_collector *self, struct own_cost *cost)
{
    pid_t pid = profiler_unwinder(self->profiler);
    int64_t time = pid ? procfs_cpu_time(self->proc, pid) : -1;
    if (time < 0)
        return;
    struct memory memory = procfs_memory(self->proc, pid, &(struct procfs_stat){0}, false);
    cost->cpu_time += time - (pid == self->unwinder ? self->unwinder_time : 0);
    if (cost->rss != MEMORY_UNKNOWN && memory.bytes[MEMORY_RSS] != MEMORY_UNKNOWN)
        cost->rss += memory.bytes[MEMORY_RSS];
    self->unwinder = pid;
    self->unwinder_time = time;
}

/* Nothing else has the profile yet, so its tasks can be replaced. */
static void finish(struct collector *collector, struct snapshot *snapshot)
{
    struct profile_collector *self = (struct profile_collector *)collector;
    struct profile *profile = self->awaits_profile ? profiler_receive(self->profiler) : NULL;
    if (!profile)
        return;
    note_tasks(self, snapshot);
    for (size_t i = 0; i < profile->tasks.length; i++) {
        struct entity *own = profile->tasks.items[i];
        profile->tasks.items[i] = task_of_row(self, own);
        entity_release(own);
    }
    snapshot->profile = profile;
    add_unwinder_cost(self, &snapshot->cost);
}

const struct collector_ops profile_collector = {
    .name = "profile",
    .is_wanted = is_wanted,
    .open = open_collector,
    .close = close_collector,
    .collect = collect,
    .finish = finish,
};

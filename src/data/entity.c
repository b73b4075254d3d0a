#include "data/entity.h"

#include <stdlib.h>
#include <string.h>

#include "data/cgroup_name.h"
#include "util/text.h"

/* One allocation holds a task and, behind it, its strings. */
static struct entity *allocate(const struct entity *from, size_t string_bytes)
{
    struct entity *task = malloc(sizeof *task + string_bytes);
    if (!task)
        return NULL;
    *task = (struct entity){
        .id = from->id,
        .pid = from->pid,
        .tid = from->tid,
        .ppid = from->ppid,
        .uid = from->uid,
        .start_time = from->start_time,
        .cmdline = from->cmdline,
        .user = from->user,
        .cgroup = from->cgroup,
        .unit = from->unit,
        .outside = from->outside,
        .references = 1,
        .bytes = sizeof *task + string_bytes,
    };
    return task;
}

static const char *place(char **room, const char *text)
{
    const char *start = *room;
    *room = stpcpy(*room, text) + 1;
    return start;
}

/* A process that forks and exits, again and again, must not keep all of its past. */
static bool keeps_parent(const struct entity *task)
{
    return task->parent && task->parent->ancestors < LINEAGE_MAX;
}

struct entity *task_new_process(const struct entity *from)
{
    struct entity *task = allocate(from, strlen(from->name) + strlen(from->cmdline) +
                                             strlen(from->user) + 2 * strlen(from->cgroup) + 5);
    if (!task)
        return NULL;
    char *room = (char *)(task + 1);
    task->name = place(&room, from->name);
    task->cmdline = place(&room, from->cmdline);
    task->user = place(&room, from->user);
    task->cgroup = place(&room, from->cgroup);
    task->unit = room;
    cgroup_short_name(room, from->cgroup);
    task->parent = keeps_parent(from) ? entity_retain(from->parent) : NULL;
    task->ancestors = task->parent ? task->parent->ancestors + 1 : 0;
    task->name_hash = text_hash(task->name);
    task->cgroup_hash = text_hash(task->cgroup);
    return task;
}

struct entity *entity_new_cpu(unsigned cpu)
{
    char name[16];
    text_format(name, sizeof name, "cpu%u", cpu);
    return task_new_process(&(struct entity){(uint64_t)cpu + 1, (pid_t)cpu, (pid_t)cpu,
                                             .uid = (uid_t)-1, .name = name, .cmdline = "",
                                             .user = "", .cgroup = ""});
}

static struct entity *new_thread(struct entity *process, uint64_t id, pid_t tid, int64_t start_time,
                                 const char *name)
{
    struct entity *task = allocate(process, strlen(name) + 1);
    if (!task)
        return NULL;
    char *room = (char *)(task + 1);
    task->id = id;
    task->tid = tid;
    task->start_time = start_time;
    task->name = place(&room, name);
    task->process = entity_retain(process);
    return task;
}

struct entity *task_update_thread(struct entity **thread, struct entity *process, uint64_t id,
                                  pid_t tid, int64_t start_time, const char *name)
{
    if (!*thread || (*thread)->process != process || strcmp((*thread)->name, name) != 0) {
        entity_release(*thread);
        *thread = new_thread(process, id, tid, start_time, name);
    }
    return *thread;
}

uint64_t task_part_key(const struct entity *process)
{
    enum { PART_HASH_BITS = 24 };
    uint64_t mixed = (process->name_hash + 3 * process->cgroup_hash + process->uid) *
                     UINT64_C(0x9e3779b97f4a7c15);
    return process->id << PART_HASH_BITS | mixed >> (64 - PART_HASH_BITS);
}

struct entity *entity_retain(struct entity *task)
{
    atomic_fetch_add_explicit(&task->references, 1, memory_order_relaxed);
    return task;
}

void entity_release(struct entity *task)
{
    while (task && atomic_fetch_sub(&task->references, 1) == 1) {
        struct entity *next = task->process ? task->process : task->parent;
        free(task);
        task = next;
    }
}

bool entity_equal(const struct entity *a, const struct entity *b)
{
    return a->id == b->id && a->pid == b->pid && a->tid == b->tid && a->ppid == b->ppid &&
           (keeps_parent(a) ? a->parent : NULL) == (keeps_parent(b) ? b->parent : NULL) &&
           a->uid == b->uid && a->start_time == b->start_time && strcmp(a->name, b->name) == 0 &&
           strcmp(a->cmdline, b->cmdline) == 0 && strcmp(a->user, b->user) == 0 &&
           strcmp(a->cgroup, b->cgroup) == 0;
}

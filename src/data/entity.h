/* Who a process or thread is. A task never changes, so snapshots and threads share it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The most ancestors that a task keeps. */
enum { LINEAGE_MAX = 64 };

struct entity {
    /*
     * Stands for the PID together with the start time: a reused PID gets a new id, and a renamed
     * task keeps its own. A process has the id of its main thread.
     */
    uint64_t id;
    pid_t pid;
    pid_t tid;
    pid_t ppid;
    uid_t uid;
    int64_t start_time; /* since the epoch */

    /* Untrusted bytes, never NULL. In an engine's own tasks, cmdline and user are empty. */
    const char *name;
    const char *cmdline;
    const char *user;
    const char *cgroup;

    /* Derived from those. */
    const char *unit; /* how the cgroup reads */
    uint64_t name_hash;
    uint64_t cgroup_hash;

    struct entity *process; /* of a thread, which shares all its strings but the name; else NULL */

    /*
     * Of a process: its parent as that was when this task was made, or NULL. So a snapshot knows
     * the ancestors of its rows, though those did not run. A parent outside the run has the id 0.
     */
    struct entity *parent;
    bool outside; /* the run does not count it, so having no row says nothing */

    /* Private. */
    unsigned ancestors;
    atomic_uint references;
    size_t bytes;
};

/* Copies the ids, strings and parent of `from`. These three return NULL without memory. */
struct entity *task_new_process(const struct entity *from);

/* Stands for a CPU, whose number is its `pid`. */
struct entity *entity_new_cpu(unsigned cpu);

/* Replaces `*thread`, which may be NULL, unless it is still right. Returns it. */
struct entity *task_update_thread(struct entity **thread, struct entity *process, uint64_t id,
                                  pid_t tid, int64_t start_time, const char *name);

/* The process of a thread, or the process itself. */
static inline const struct entity *task_process(const struct entity *task)
{
    return task->process ? task->process : task;
}

/* Orders the parts of processes: by id, then by a hash of the name, user and cgroup. */
uint64_t task_part_key(const struct entity *process);

struct entity *entity_retain(struct entity *task);
void entity_release(struct entity *task);

/* Whether anything but the caller holds a reference. */
static inline bool entity_is_shared(const struct entity *task)
{
    return task->references > 1;
}

/* Whether the public fields are the same. */
bool entity_equal(const struct entity *a, const struct entity *b);

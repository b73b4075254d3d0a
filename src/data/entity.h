/* Who a process or thread is. A task never changes, so samples and threads share it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The most ancestors that a task keeps. */
enum { LINEAGE_MAX = 64 };

struct task {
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

    struct task *process; /* of a thread, which shares all its strings but the name; else NULL */

    /*
     * Of a process: its parent as that was when this task was made, or NULL. So a sample knows the
     * ancestors of its rows, though those did not run. A parent outside the run has the id 0.
     */
    struct task *parent;
    bool outside; /* the run does not count it, so having no row says nothing */

    /* Private. */
    unsigned ancestors;
    atomic_uint references;
    size_t bytes;
};

/* Copies the ids, strings and parent of `from`. These three return NULL without memory. */
struct task *task_new_process(const struct task *from);

/* Stands for a CPU, whose number is its `pid`. */
struct task *task_new_cpu(unsigned cpu);

/* Replaces `*thread`, which may be NULL, unless it is still right. Returns it. */
struct task *task_update_thread(struct task **thread, struct task *process, uint64_t id, pid_t tid,
                                int64_t start_time, const char *name);

/* The process of a thread, or the process itself. */
static inline const struct task *task_process(const struct task *task)
{
    return task->process ? task->process : task;
}

/* Orders the parts of processes: by id, then by a hash of the name, user and cgroup. */
uint64_t task_part_key(const struct task *process);

struct task *task_retain(struct task *task);
void task_release(struct task *task);

/* Whether anything but the caller holds a reference. */
static inline bool task_is_shared(const struct task *task)
{
    return task->references > 1;
}

/* Whether the public fields are the same. */
bool task_equal(const struct task *a, const struct task *b);

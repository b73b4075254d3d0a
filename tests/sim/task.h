/* What the simulator needs to know of a real task. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "machine.h"

enum { ANCESTORS_MAX = 16 };

/* A point in the order in which tasks start. The id orders those of one clock tick. */
struct birth {
    uint64_t tick;
    pid_t id;
};

struct task {
    struct birth birth; /* its id is the tid */
    pid_t process;
    struct birth ancestors[ANCESTORS_MAX]; /* its own process first; ends with an id of 0 */

    /* These keep their last values once the task is gone. */
    size_t character;
    bool is_vcpu;
    unsigned kinds; /* the mask of the kinds of core that its affinity allows */
};

int64_t clock_now(clockid_t clock);

struct birth birth_now(void);
bool birth_is_after(struct birth a, struct birth b);

void task_find(struct task *task, pid_t tid);

/* Reads its name and affinity again. */
void task_refresh(struct task *task);

/* The state as in /proc/PID/stat, or 'X' if it is gone. */
char task_state(struct birth task);

/* Appends the children of all threads of a process, and returns the new length. */
size_t task_add_children(pid_t process, pid_t *list, size_t length, size_t capacity);

/* The hardware groups that are open in any process on the simulated machine. */
#pragma once

#include "machine.h"
#include "task.h"

enum reach { REACH_TASK, REACH_THREADS, REACH_DESCENDANTS };

/*
 * One group's claim on counters. Only its owner writes it, but for the name, so there is no lock
 * that a process could die with.
 */
struct claim {
    _Atomic pid_t owner; /* 0 if the entry is free */
    _Atomic bool active; /* enabled, and not in the error state */
    uint64_t owner_start;
    int64_t order;
    struct birth opened;
    enum reach reach;
    struct birth task;
    char last_name[NAME_SIZE]; /* that the task has taken since the group was opened, if any */
    pid_t process;
    size_t kind;
    struct demand demand;
};

/* Returns NULL if the table is full. */
struct claim *claim_new(void);
void claim_free(struct claim *claim);

/* Leaves this thread's name in the claims on it, since it may be gone before they are next read. */
void claims_note_name(void);

/* Whether the group, or an inherited copy of it, is in the context of that task. */
bool claim_covers(const struct claim *claim, const struct task *task);

/* Lists the active claims that cover a task on a kind of core, oldest first. */
size_t claims_list(size_t kind, const struct task *task, const struct claim **list,
                   size_t capacity);

/* The hardware groups that are open in any process on the simulated machine. */
#pragma once

#include "machine.h"
#include "task.h"

enum reach { REACH_TASK, REACH_THREADS, REACH_DESCENDANTS, REACH_CPU };

/* One group's claim on counters. Only its owner writes it, so there is no lock to die with. */
struct claim {
    _Atomic pid_t owner; /* 0 if the entry is free */
    _Atomic bool active; /* enabled, and not in the error state */
    uint64_t owner_start;
    int64_t order;
    struct birth opened;
    enum reach reach;
    struct birth task;
    pid_t process;
    int cpu;
    size_t kind;
    struct demand demand;
};

/* Returns NULL if the table is full. */
struct claim *claim_new(void);
void claim_free(struct claim *claim);

/* Whether the group, or an inherited copy of it, is in the context of that task. */
bool claim_covers(const struct claim *claim, const struct task *task);

/*
 * Lists the active claims on a kind of core, oldest first: those that cover a task, or without a
 * task those that are on that CPU.
 */
size_t claims_list(size_t kind, const struct task *task, int cpu, const struct claim **list,
                   size_t capacity);

/* The processes that exist, and which of them are in scope. /proc is the truth; netlink the cue. */
#pragma once

#include "collect/task/process.h"
#include "system/proc_connector.h"
#include "system/process_scope.h"

/* Past this many exits in one interval, new processes are left for the scan at its end. */
enum { EXITS_MAX = 20000 };

struct table {
    struct task_context *ledger;
    const struct scope *scope;
    struct list processes; /* in the order found, so parents come before their children */
    struct map by_pid;     /* the newest process of each PID */
    bool started;          /* the processes that were there before pmctop have been found */
    bool hidepid;
    bool unsure;      /* a process that was never read may have been in scope */
    size_t found;     /* in this interval */
    size_t exits;     /* processes that wait for the end of the interval to be reported */
    uint64_t missed;  /* processes that were gone before they could be read */
    double attaches;  /* how many newborns may still get a counter at once */
    int64_t refilled; /* when that was last raised */
};

/* Adds the process with this PID, or brings it up to date. Returns NULL if there is none. */
struct process *table_look(struct table *table, pid_t pid, enum cue cue);

/* Adds all processes that it does not have. */
void table_scan(struct table *table);

/* A change_handler, whose context is the table. */
void table_on_change(const struct change *change, void *context);

/* Brings the counted processes up to date, and with `all` the others too. */
void table_observe(struct table *table, bool all);

/* Forgets the processes whose exits have been reported. */
void table_sweep(struct table *table);

/* Whether the launched command, or any process of -p, is still alive. */
bool table_awaits_exit(const struct table *table);
void table_free(struct table *table);

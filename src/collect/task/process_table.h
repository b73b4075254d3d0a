/*
 * The task collector's table of the processes that exist, and of which are in scope. All facts come
 * from /proc; netlink only says when to read it.
 */
#pragma once

#include "collect/task/process.h"
#include "system/proc_connector.h"
#include "system/process_scope.h"

/* Past this many exits in one interval, new processes are left for the scan at its end. */
enum { EXITS_MAX = 20000 };

struct process_table {
    struct task_context *context;
    struct list processes; /* in the order found, so parents come before their children */
    bool started;          /* the processes that were there before pmctop have been found */
    bool hidepid;
    bool may_have_missed; /* a process that was never read may have been in scope */
    size_t found;         /* how many processes were added in this interval */
    size_t exits;         /* processes that wait for the end of the interval to be reported */
    uint64_t missed;      /* processes that were gone before they could be read */
    double attach_tokens; /* how many new tasks may still get a counter without waiting */
    int64_t refilled_at;
};

/* Adds the process with this PID, or brings it up to date. Returns NULL if there is none. */
struct process *process_table_refresh(struct process_table *table, pid_t pid,
                                      enum read_reason reason);

/* Adds every process in /proc that the table does not have. */
void process_table_scan(struct process_table *table);

/* A change_handler, whose context is the table. */
void process_table_on_change(const struct change *change, void *context);

/* Brings the counted processes up to date, and with `all` the others too. */
void process_table_observe(struct process_table *table, bool all);

/* Forgets the processes whose exits have been reported. */
void process_table_sweep(struct process_table *table);

/* Whether the launched command, or any process of -p, is still alive. */
bool process_table_awaits_exit(const struct process_table *table);
void process_table_free(struct process_table *table);

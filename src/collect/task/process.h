/* One process and its threads, kept up to date from /proc, and the counters on those threads. */
#pragma once

#include "collect/task/thread.h"
#include "util/array.h"
#include "util/hash_map.h"

/* A process only moves forward through these states. */
enum process_life {
    LIFE_ALIVE,
    LIFE_LEADER_EXITED, /* the main thread has exited, so any further exit may be the last */
    LIFE_EXITED,        /* the final usage was read from the zombie */
    LIFE_VANISHED,      /* the process was gone before its final usage could be read */
};

enum process_scope {
    SCOPE_OUTSIDE,
    SCOPE_INSIDE,
    SCOPE_LEAVING, /* it left in this interval, and gets a last row for its work until then */
};

/* What the process did in this interval. */
enum process_activity {
    PROCESS_IDLE,
    PROCESS_RAN,
    PROCESS_STUCK, /* none of its threads ran, but one was stuck */
};

/* Whether the list of threads covers the whole interval. */
enum thread_list {
    THREADS_UNLISTED,
    THREADS_LISTED,
    THREADS_LISTED_LATE, /* they were first read well after `then`, and lack the work in between */
};

enum counter_mode {
    COUNTERS_PER_THREAD,     /* a counter, if there is one, counts only its own thread */
    COUNTERS_INHERITED,      /* every thread has a counter, and new threads inherit those */
    COUNTERS_INHERITED_LATE, /* the same, but in this interval threads ended before the attach */
};

/* Reasons why this interval's counts may lack some work. Any of them can occur together. */
enum process_gap {
    GAP_LATE_START = 1 << 0,       /* counting began in the course of the interval */
    GAP_UNLISTED_THREAD = 1 << 1,  /* a thread was born that is not in `threads` */
    GAP_THREADS_REPLACED = 1 << 2, /* an exec replaced the threads, so they must be listed anew */
    GAP_COUNTERS_STOPPED = 1 << 3, /* the kernel stopped the counters, so they must be replaced */
};

struct process {
    pid_t pid;
    uint64_t id;
    struct procfs_stat stat;
    struct procfs_owner owner;
    struct entity *entity; /* NULL until first needed */
    int64_t identified_at;
    bool descendant; /* the launched command, or one of its descendants */
    bool had_row;    /* so its exit is reported even if it has left the scope */

    enum process_life life;
    enum process_scope scope;
    enum process_activity activity;
    enum thread_list thread_list;
    enum counter_mode counter_mode;
    unsigned gaps;    /* process_gap bits */
    unsigned refusal; /* the quality that says why the process got no counters, or 0 */

    /* The totals in /proc for the whole process, which include threads that were never seen. */
    struct usage then; /* at the start of the interval */
    struct usage now;
    bool prefers_proc; /* its threads come and go, so these totals are its first source */

    /* Threads are read after their process, so their CPU time can be ahead by this much. */
    int64_t thread_lead_then;
    int64_t thread_lead_now;
    int64_t reported_ahead[USAGE_FIELDS]; /* how far the rows so far are ahead of `then` */

    int32_t split_carry; /* for time_split_interval */

    /* How many of `threads` were last seen in these states. They are read even if they do not run.
     */
    unsigned runnable;
    unsigned blocked;
    bool states_read; /* the search for stuck threads has read each thread at least once */

    struct list threads;
    struct map threads_by_tid;
};

static inline bool process_has_exited(const struct process *process)
{
    return process->life >= LIFE_EXITED;
}

/* Whether the process's work in this interval belongs in the snapshot. */
static inline bool process_is_counted(const struct process *process)
{
    return process->scope != SCOPE_OUTSIDE;
}

/* Whether the process gets a busy row, which a stuck process does too. */
static inline bool process_is_active(const struct process *process)
{
    return process->activity != PROCESS_IDLE;
}

static inline void process_mark_active(struct process *process)
{
    if (process->activity == PROCESS_IDLE)
        process->activity = PROCESS_RAN;
}

static inline bool process_inherits_counters(const struct process *process)
{
    return process->counter_mode != COUNTERS_PER_THREAD;
}

/* Reads a process for the first time. Returns NULL if it is gone. */
struct process *process_new(struct task_context *context, pid_t pid);
void process_free(struct task_context *context, struct process *process);

/* Counts the process from its birth if that was in this interval, and otherwise from now on. */
void process_start_counting(struct task_context *context, struct process *process);

/* Lists and reads the threads, so that each has a starting value for the next interval. */
void process_baseline(struct task_context *context, struct process *process);

/* Sets `thread_lead_now`. Call it after threads have been read. */
void process_measure_thread_lead(const struct task_context *context, struct process *process);

enum read_reason {
    READ_AT_TICK,      /* a process that did not run is skipped */
    READ_AFTER_CHANGE, /* the process is read even if it did not run */
    READ_AFTER_EXEC,
};

/* Brings the process up to date, and its threads too if it is counted. */
void process_observe(struct task_context *context, struct process *process,
                     enum read_reason reason);

/* If `state` is a waiting one, makes sure that the thread is read at the next tick. */
void process_note_waiting(struct task_context *context, struct process *process, pid_t tid,
                          enum task_state state);

/* The highest state of its threads. */
enum task_state process_state(const struct process *process);

/* Returns NULL if the thread is already known, or already gone. */
struct thread *process_add_thread(struct task_context *context, struct process *process, pid_t tid);

/* The entity for the process's rows, which is read again if it is not recent. */
struct entity *process_entity(struct task_context *context, struct process *process);

/* Adds the threads that are not yet known. */
void process_list_threads(struct task_context *context, struct process *process);

/* Whether the scope admits its name, user and cgroup as they are now. */
bool process_is_admitted(struct task_context *context, struct process *process);

bool process_has_counters(const struct process *process);
void process_forget_threads(struct task_context *context, struct process *process);

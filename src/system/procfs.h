/* Reads and parses /proc. A tid of 0 means the process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "data/snapshot.h"
#include "data/task_usage.h"
#include "util/clock.h"
#include "util/error.h"

enum {
    KERNEL_NAME_SIZE = 16, /* of the name that a task can give itself */
    TASK_NAME_SIZE = 64,   /* /proc has longer ones for the kernel's own threads */
};

/*
 * Tasks end at any time, so a read that fails means that its task is gone. A read that fails for
 * lack of memory or descriptors would look the same, so such a failure is kept in `shortage`.
 */
struct procfs {
    int fd;
    struct error shortage;
    int64_t (*clock)(clockid_t clock); /* clock_read, unless a test has its own /proc and times */
};

struct procfs_stat {
    char name[TASK_NAME_SIZE];
    bool zombie;
    bool exiting; /* from the start of its exit on */
    enum task_state state;
    bool kernel_thread;
    bool ignores_children; /* so the kernel reaps them, and their usage never reaches `children` */
    bool mostly_at_user_level; /* over its whole life */
    bool runs_guest;           /* the task has run the CPU of a virtual machine */
    pid_t ppid;
    long threads;
    unsigned cpu;           /* where the task ran last */
    int64_t start;          /* since boot */
    uint64_t block_io_wait; /* of one thread; it stands still unless delay accounting is on */
    uint64_t vsz;
    struct usage usage;    /* times to a clock tick, and faults */
    struct usage children; /* the same, of the children that it has waited for */
};

/* The user to whom a process belongs. */
struct procfs_owner {
    uid_t uid;     /* effective */
    bool dumpable; /* false after it executes a setuid program; true for all of root's */
};

/* Whether a whole process has exited. A main thread that exits first is a zombie too. */
static inline bool procfs_has_exited(const struct procfs_stat *stat)
{
    return stat->zombie && stat->threads == 1;
}

/* Whether a start time lies after `time`, as far as its hundredths of a second tell. */
static inline bool procfs_started_since(int64_t start, int64_t time)
{
    return start + 10 * MILLISECOND > time;
}

/* Rounds a time as /proc rounds the start of a task. */
static inline int64_t procfs_round_start(int64_t time)
{
    return time - time % (10 * MILLISECOND);
}

/* Opens the directory, and checks that it shows pmctop's own PID namespace. NULL on failure. */
struct procfs *procfs_open(const char *root, struct error *error);
void procfs_close(struct procfs *proc);

/* Fails if any read so far met a shortage, since a living task may then seem to be gone. */
bool procfs_check(const struct procfs *proc, struct error *error);

/* For code that reads through `fd` itself: keeps errno if it means a shortage. Returns false. */
bool procfs_note_failure(struct procfs *proc, const char *path);

/* Reads a file as file_read does. */
ssize_t procfs_read_file(struct procfs *proc, const char *path, char *text, size_t size);

/* The number in a file of sys/kernel; 0 if there is no such file. */
long procfs_read_setting(struct procfs *proc, const char *name);

bool procfs_parse_stat(const char *text, struct procfs_stat *stat);
bool procfs_read_stat(struct procfs *proc, pid_t pid, pid_t tid, struct procfs_stat *stat);
bool procfs_read_owner(struct procfs *proc, pid_t pid, struct procfs_owner *owner);

/* Sets the exact CPU time and the wait of a thread. */
bool procfs_read_times(struct procfs *proc, pid_t pid, pid_t tid, struct usage *usage);

/* Sets the context switches and, if the kernel tells them, the migrations of a thread. */
bool procfs_read_switches(struct procfs *proc, pid_t pid, pid_t tid, struct usage *usage);

/* A number from the status file, such as "Tgid" or "VmSwap". */
bool procfs_read_status(struct procfs *proc, pid_t pid, const char *key, uint64_t *number);

/* The memory of a process whose `stat` was just read. With `swap`, a second file is read. */
struct memory procfs_memory(struct procfs *proc, pid_t pid, const struct procfs_stat *stat,
                            bool swap);

/* The memory details of one process. `pid` is 0 if it is gone, or has no memory of its own. */
struct focused_memory procfs_focus(struct procfs *proc, pid_t pid);

/* Reads the file `name` of a process as file_read does. */
ssize_t procfs_read(struct procfs *proc, pid_t pid, pid_t tid, const char *name, char *text,
                    size_t size);

/* The CPU time of a process and all the threads it ever had, or -1 if it is gone. Opens no file. */
int64_t procfs_cpu_time(const struct procfs *proc, pid_t pid);

typedef void procfs_visitor(int number, void *context);

/* Calls `visit` for each process, or with a `pid` for each of its threads. */
bool procfs_list(struct procfs *proc, pid_t pid, procfs_visitor *visit, void *context);

/* Calls `visit` for each entry of a folder whose name is a number. */
bool procfs_list_folder(struct procfs *proc, const char *path, procfs_visitor *visit,
                        void *context);

/* The fields of `struct usage` that this kernel gives, as a bit for each. */
unsigned procfs_usage_fields(struct procfs *proc);

/* All zeros if it cannot be read. */
struct procfs_load {
    double last_minute; /* the mean number of threads that were runnable or uninterruptible */
    long runnable;      /* now, with the caller */
    long newest_pid;    /* the one that the kernel gave out last */
};

struct procfs_load procfs_read_load(struct procfs *proc);

/* Whether the hidepid mount option hides other users' processes from pmctop. */
bool procfs_hides_processes(struct procfs *proc);

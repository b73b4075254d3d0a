/*
 * A made-up kernel for the task collector: /proc in a temporary folder, the clocks, netlink's
 * process connector, and an engine's counters. Time passes and tasks work only when a test says so.
 */
#pragma once

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/engine.h"
#include "system/proc_connector.h"
#include "unit.h"
#include "util/alloc.h"

/* Counters give the first three events. /proc gives all but the instructions. */
enum { TIME, INSTRUCTIONS, FAULTS, WAIT, USER, SYSTEM, IO_WAIT, EVENTS, COUNTED_EVENTS = WAIT };

/* Each millisecond of work has one fault and this many instructions. */
enum { INSTRUCTIONS_PER_MS = 1000 };

/* Above any real PID, so that no made-up task has the test's own. */
enum { FIRST_PID = 5000000, TASKS_MAX = 32, CHANGES_MAX = 64 };

struct counter {
    uint64_t unread_ms;
    bool inherited; /* by the threads that its thread starts */
    bool stopped;
};

struct task {
    pid_t tid;
    struct task *leader; /* the main thread of its process */
    char state;          /* as in the stat file; 0 once the task is gone */
    int64_t start;
    uint64_t work_ms;
    uint64_t wait_ms;
    uint64_t block_io_ms;
    int attach_errno;
    struct counter *counter; /* its own, or an inherited one */

    /* Only in a main thread. */
    const char *name;
    pid_t ppid;
    int other_threads; /* these only add to the number in its stat file */
    uint64_t process_work_ms;
    uint64_t process_system_ms; /* a part of process_work_ms */
    uint64_t children_work_ms;
};

static struct {
    char root[PATH_MAX];
    int64_t now;
    struct task tasks[TASKS_MAX];
    size_t task_count;
    pid_t newest_pid;
    size_t counters;

    bool refuses_netlink;
    struct change changes[CHANGES_MAX];
    size_t change_count;
    uint64_t lost_changes;
    change_handler *handler;
    void *handler_context;
} kernel;

/* /proc */

PRINTF_LIKE(1) static const char *path_of(const char *format, ...)
{
    static char path[PATH_MAX];
    va_list arguments;
    text_format(path, sizeof path, "%s/", kernel.root);
    size_t length = strlen(path);
    va_start(arguments, format);
    vsnprintf(path + length, sizeof path - length, format, arguments);
    va_end(arguments);
    return path;
}

PRINTF_LIKE(2) static void write_file(const char *path, const char *format, ...)
{
    FILE *file = xnonnull(fopen(path, "we"));
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    assert_int_equal(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(const char *path)
{
    assert_int_equal(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void write_stat(const char *path, const struct task *task, uint64_t work_ms,
                       uint64_t system_ms)
{
    const struct task *leader = task->leader;
    long tick_ms = 1000 / sysconf(_SC_CLK_TCK);
    long children_ms = (long)leader->children_work_ms;
    int threads = leader->other_threads;
    for (size_t i = 0; i < kernel.task_count; i++)
        threads += kernel.tasks[i].leader == leader && kernel.tasks[i].state;
    write_file(path,
               "%d (%s) %c %d 0 0 0 0 0 %ld %ld 0 0 %ld %ld %ld 0 0 0 %d 0 %ld 4096"
               " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 %ld\n",
               task->tid, leader->name, task->state, leader->ppid, (long)work_ms, children_ms,
               (long)(work_ms - system_ms) / tick_ms, (long)system_ms / tick_ms,
               children_ms / tick_ms, threads, (long)(task->start / MILLISECOND) / tick_ms,
               (long)task->block_io_ms / tick_ms);
}

static void write_process(const struct task *leader)
{
    pid_t pid = leader->tid;
    mkdir(path_of("%d", pid), 0700);
    mkdir(path_of("%d/task", pid), 0700);
    write_stat(path_of("%d/stat", pid), leader, leader->process_work_ms, leader->process_system_ms);
    for (const struct task *task = kernel.tasks; task < kernel.tasks + kernel.task_count; task++) {
        if (task->leader != leader || !task->state)
            continue;
        mkdir(path_of("%d/task/%d", pid, task->tid), 0700);
        write_stat(path_of("%d/task/%d/stat", pid, task->tid), task, task->work_ms, 0);
        write_file(path_of("%d/task/%d/schedstat", pid, task->tid), "%ld000000 %ld000000 1\n",
                   (long)task->work_ms, (long)task->wait_ms);
    }
    int runnable = 0;
    int blocked = 0;
    for (size_t i = 0; i < kernel.task_count; i++) {
        runnable += kernel.tasks[i].state == 'R';
        blocked += kernel.tasks[i].state == 'D';
    }
    write_file(path_of("loadavg"), "%d.00 0.00 0.00 %d/1 %d\n", runnable + blocked, runnable + 1,
               kernel.newest_pid);
}

static struct task *find_task(pid_t tid)
{
    for (size_t i = 0; i < kernel.task_count; i++)
        if (kernel.tasks[i].tid == tid && kernel.tasks[i].state)
            return &kernel.tasks[i];
    return NULL;
}

/* A negative id names the CPU clock of a process. All other clocks show the same time. */
static int64_t fake_clock(clockid_t clock)
{
    if (clock >= 0)
        return kernel.now;
    const struct task *leader = find_task((pid_t)(~(unsigned)clock >> 3));
    return leader ? (int64_t)leader->process_work_ms * MILLISECOND : -1;
}

/* Netlink: these definitions take the place of those in system/proc_connector.c. */
/* NOLINTBEGIN(misc-unused-parameters, misc-definitions-in-headers) */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct proc_connector *proc_connector_open(change_handler *handler, void *context,
                                           struct error *error)
{
    kernel.handler = handler;
    kernel.handler_context = context;
    kernel.change_count = 0;
    error_fail(error, "netlink was refused");
    return kernel.refuses_netlink ? NULL : (struct proc_connector *)&kernel;
}

bool proc_connector_receive(struct proc_connector *connector, int64_t duration)
{
    for (size_t i = 0; i < kernel.change_count; i++)
        kernel.handler(&kernel.changes[i], kernel.handler_context);
    kernel.change_count = 0;
    return true;
}

uint64_t proc_connector_take_losses(struct proc_connector *connector)
{
    uint64_t lost = kernel.lost_changes;
    kernel.lost_changes = 0;
    return lost;
}

/* clang-format off */
void proc_connector_close(struct proc_connector *connector) {}
int proc_connector_fd(const struct proc_connector *connector) { return -1; }
bool proc_connector_take_muted(struct proc_connector *connector) { return false; }
/* clang-format on */

/* The engine */

static struct counter *attach_counter(struct engine *engine, pid_t tid, unsigned flags)
{
    struct task *task = find_task(tid);
    errno = task ? task->attach_errno : ESRCH;
    if (!task || task->attach_errno)
        return NULL;
    assert_null(task->counter);
    task->counter = xcalloc(1, sizeof *task->counter);
    task->counter->inherited = flags & PERF_THREADS;
    kernel.counters++;
    return task->counter;
}

static void read_counter(struct engine *engine, struct counter *counter, struct count *slots)
{
    slots[TIME] = (struct count){.value = counter->unread_ms * MILLISECOND};
    slots[INSTRUCTIONS] = (struct count){.value = counter->unread_ms * INSTRUCTIONS_PER_MS};
    slots[FAULTS] = (struct count){.value = counter->unread_ms};
    counter->unread_ms = 0;
}

static void detach_counter(struct engine *engine, struct counter *counter)
{
    for (size_t i = 0; i < kernel.task_count; i++)
        if (kernel.tasks[i].counter == counter)
            kernel.tasks[i].counter = NULL;
    kernel.counters--;
    free(counter);
}

#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters, misc-definitions-in-headers) */

static const struct engine_ops fake_engine = {
    .name = "fake", .attach = attach_counter, .read = read_counter, .detach = detach_counter};

/* What tasks do */

static void announce(enum change_kind kind, const struct task *task)
{
    assert_true(kernel.change_count < CHANGES_MAX);
    kernel.changes[kernel.change_count++] =
        (struct change){kind, task->leader->tid, task->tid, task->leader->ppid};
}

static struct task *new_task(pid_t tid)
{
    assert_true(kernel.task_count < TASKS_MAX);
    struct task *task = &kernel.tasks[kernel.task_count++];
    *task = (struct task){
        .tid = tid ? tid : ++kernel.newest_pid, .leader = task, .state = 'S', .start = kernel.now};
    return task;
}

/* A `pid` of 0 takes the next free one. */
static struct task *start_process_as(const char *name, pid_t pid, pid_t ppid)
{
    struct task *task = new_task(pid);
    task->name = name;
    task->ppid = ppid;
    write_process(task);
    announce(CHANGE_FORK, task);
    return task;
}

static struct task *start_process(const char *name)
{
    return start_process_as(name, 0, 1);
}

static struct task *start_thread(const struct task *creator)
{
    struct task *task = new_task(0);
    task->leader = creator->leader;
    if (creator->counter && creator->counter->inherited)
        task->counter = creator->counter;
    write_process(task->leader);
    announce(CHANGE_THREAD, task);
    return task;
}

static void work(struct task *task, uint64_t ms)
{
    task->work_ms += ms;
    task->leader->process_work_ms += ms;
    if (task->counter && !task->counter->stopped)
        task->counter->unread_ms += ms;
    write_process(task->leader);
}

static void set_state(struct task *task, char state)
{
    task->state = state;
    write_process(task->leader);
}

/* A main thread stays as a zombie until `reap`. Any other is gone at once. */
static void end_task(struct task *task)
{
    task->state = task == task->leader ? 'Z' : 0;
    if (!task->state)
        remove_folder(path_of("%d/task/%d", task->leader->tid, task->tid));
    write_process(task->leader);
    announce(CHANGE_EXIT, task);
}

static void reap(struct task *leader)
{
    struct task *parent = find_task(leader->ppid);
    leader->state = 0;
    remove_folder(path_of("%d", leader->tid));
    if (parent) {
        parent->children_work_ms += leader->process_work_ms;
        write_process(parent);
    }
}

static void exec_program(struct task *leader, const char *name)
{
    for (struct task *task = kernel.tasks; task < kernel.tasks + kernel.task_count; task++)
        if (task->leader == leader && task != leader && task->state)
            end_task(task);
    leader->name = name;
    write_process(leader);
    announce(CHANGE_EXEC, leader);
}

/* Makes a machine that runs only init. */
static void boot(void)
{
    const char *folder = getenv("TMPDIR");
    char self[16];
    memset(&kernel, 0, sizeof kernel);
    kernel.now = 100 * SECOND;
    kernel.newest_pid = FIRST_PID;
    text_format(kernel.root, sizeof kernel.root, "%s/pmctop-proc-XXXXXX",
                folder ? folder : P_tmpdir);
    assert_non_null(mkdtemp(kernel.root));
    text_format(self, sizeof self, "%d", getpid());
    assert_int_equal(symlink(self, path_of("self")), 0);
    start_process_as("init", 1, 0);
}

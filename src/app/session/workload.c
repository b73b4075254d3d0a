#include "app/session/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/exit_status.h"
#include "app/message.h"
#include "system/process_scope.h"
#include "util/file.h"

static bool redirect(const struct workload *workload)
{
    if (workload->stdio == WORKLOAD_TO_STDERR)
        return dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (workload->stdio == WORKLOAD_INHERITS)
        return true;
    /* In a session of its own, the workload cannot draw on the terminal or be stopped by keys. */
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return (workload->stdio == WORKLOAD_PIPED || setsid() >= 0) && null >= 0 &&
           dup2(null, STDIN_FILENO) >= 0 && dup2(workload->output.input, STDOUT_FILENO) >= 0 &&
           dup2(workload->output.input, STDERR_FILENO) >= 0;
}

/*
 * The child sends one byte when it is ready, and waits for one byte. A successful exec closes the
 * socket. After a failure the child sends errno.
 */
static _Noreturn void run_child(const struct workload *workload, int exec_socket)
{
    char go;
    prctl(PR_SET_NAME, SCOPE_WAITING_NAME, 0, 0, 0);
    bool ready = redirect(workload);
    int cause = errno;
    ssize_t length = send(exec_socket, "", 1, MSG_NOSIGNAL) == 1 ? read(exec_socket, &go, 1) : 0;
    if (length == 0)
        _exit(EXIT_PMCTOP_FAILED);
    int status = EXIT_PMCTOP_FAILED;
    if (length < 0) {
        cause = errno;
    } else if (ready) {
        execvp(workload->argv[0], workload->argv);
        cause = errno;
        status = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    send(exec_socket, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(status);
}

static void init(struct workload *workload, char **argv, enum workload_stdio stdio, int output)
{
    *workload = (struct workload){argv,
                                  .stdio = stdio,
                                  .exec_socket = -1,
                                  .output = {output, -1},
                                  .orphans.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
}

static bool fork_child(struct workload *workload, const struct signal_state *signals,
                       struct error *error)
{
    char **argv = workload->argv;
    int exec_socket[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, exec_socket) != 0)
        return error_system(error, "cannot launch %s", argv[0]);
    /* Descendants whose parents die become children of pmctop, and so stay recognisable. */
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    /* If SIGCHLD were inherited as ignored, the kernel would discard the workload's status. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0) {
        close(exec_socket[0]);
        signal(SIGCHLD, inherited);
        if (signals)
            signals_restore(signals);
        run_child(workload, exec_socket[1]);
    }
    bool forked = pid > 0 || error_system(error, "cannot launch %s", argv[0]);
    close(exec_socket[1]);
    file_close(&workload->output.input);
    workload->exec_socket = exec_socket[0];
    workload->pid = forked ? pid : 0;
    /* Wait until the child is ready, or its preparations would be counted as the workload's. */
    char arrived;
    return forked && (read(workload->exec_socket, &arrived, 1) >= 0 ||
                      error_system(error, "cannot launch %s", argv[0]));
}

bool workload_fork(struct workload *workload, char **argv, enum workload_stdio stdio,
                   struct error *error)
{
    init(workload, argv, stdio, -1);
    return (stdio != WORKLOAD_CAPTURED || workload_output_open(&workload->output, error)) &&
           fork_child(workload, NULL, error);
}

bool workload_fork_piped(struct workload *workload, char **argv, int output,
                         const struct signal_state *signals, struct error *error)
{
    init(workload, argv, WORKLOAD_PIPED, output);
    return fork_child(workload, signals, error);
}

bool workload_poll(struct workload *workload)
{
    int status;
    if (!workload->pid)
        return false;
    pthread_mutex_lock(&workload->lock);
    if (!workload->reaped &&
        wait4(workload->pid, &status, WNOHANG, &workload->usage) == workload->pid) {
        workload->reaped = true;
        workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    pthread_mutex_unlock(&workload->lock);
    workload_reap_orphans(workload);
    return workload->reaped;
}

static void await_exit(struct workload *workload)
{
    while (!workload_poll(workload))
        waitid(P_PID, (id_t)workload->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
}

bool workload_start(struct workload *workload, struct error *error)
{
    int cause;
    if (!workload->pid)
        return true;
    send(workload->exec_socket, "", 1, MSG_NOSIGNAL);
    bool failed = read(workload->exec_socket, &cause, sizeof cause) == sizeof cause;
    file_close(&workload->exec_socket);
    if (!failed)
        return true;
    workload->exec_failed = true;
    await_exit(workload);
    errno = cause;
    return error_system(error, "cannot run %s", workload->argv[0]);
}

bool workload_is_running(struct workload *workload)
{
    siginfo_t exited = {0};
    return workload->pid &&
           waitid(P_PID, (id_t)workload->pid, &exited, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           exited.si_pid == 0;
}

void workload_reap_orphans(struct workload *workload)
{
    pthread_mutex_lock(&workload->lock);
    orphans_reap(&workload->orphans, workload->reaped ? 0 : workload->pid);
    pthread_mutex_unlock(&workload->lock);
}

/* The caller holds the lock, so the PID cannot have passed to another process. */
static void send_signal(const struct workload *workload, int signal)
{
    if (!workload->reaped)
        kill(workload->stdio == WORKLOAD_CAPTURED ? -workload->pid : workload->pid, signal);
}

void workload_terminate(struct workload *workload)
{
    if (!workload_is_running(workload))
        return;
    pthread_mutex_lock(&workload->lock);
    workload->termination_time = clock_read(CLOCK_MONOTONIC);
    send_signal(workload, SIGTERM);
    send_signal(workload, SIGCONT);
    pthread_mutex_unlock(&workload->lock);
}

/* A descendant's signal was meant for the workload's parent, or for the whole process group. */
static bool is_from_descendant(struct received_signal received)
{
    struct procfs *proc = received.sender ? procfs_open("/proc", &(struct error){0}) : NULL;
    struct procfs_stat stat = {.ppid = received.sender};
    for (int depth = 0; proc && depth < ANCESTORS_MAX && stat.ppid != getpid(); depth++)
        if (!procfs_read_stat(proc, stat.ppid, 0, &stat))
            break;
    procfs_close(proc);
    return stat.ppid == getpid();
}

/* The terminal's keys signal the process group, but a hang-up signals only the session leader. */
static bool reached_workload_too(const struct workload *workload, struct received_signal received)
{
    bool of_terminal = received.signal == SIGINT || received.signal == SIGQUIT ||
                       (received.signal == SIGHUP && getsid(0) != getpid());
    return received.from_kernel && of_terminal && getpgid(workload->pid) == getpgrp();
}

void workload_forward_signal(struct workload *workload, struct received_signal received)
{
    if (!workload->pid || is_from_descendant(received))
        return;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    bool ends = (received.signal == SIGINT || received.signal == SIGTERM) &&
                !signals_is_ignored(received.signal);
    pthread_mutex_lock(&workload->lock);
    /* A second request kills, unless it comes at once: timeout(1) sends two signals together. */
    if (ends && workload->termination_time && now - workload->termination_time > SECOND)
        send_signal(workload, SIGKILL);
    else if (!reached_workload_too(workload, received))
        send_signal(workload, received.signal);
    if (ends && !workload->termination_time)
        workload->termination_time = now;
    pthread_mutex_unlock(&workload->lock);
}

static void await_termination(struct workload *workload)
{
    enum { STEP_MS = 10, STEPS = 200 };
    workload_terminate(workload);
    for (int step = 0; step < STEPS && !workload_poll(workload); step++)
        poll(NULL, 0, STEP_MS);
    if (!workload_poll(workload))
        message("waiting for %s to end; Ctrl-C kills it", workload->argv[0]);
}

void workload_finish(struct workload *workload, bool terminate)
{
    if (!workload->argv)
        return;
    bool started = workload->exec_socket < 0;
    file_close(&workload->exec_socket); /* a child that was never started then exits by itself */
    if (workload->pid && started && terminate)
        await_termination(workload);
    else if (started && workload_is_running(workload))
        message("%s goes on without being counted; pmctop waits for its end", workload->argv[0]);
    if (workload->pid)
        await_exit(workload);
    workload_output_finish(&workload->output, workload->argv[0]);
}

void workload_free(struct workload *workload)
{
    map_free(&workload->orphans.unrelated, NULL);
}

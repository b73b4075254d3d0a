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

#include "app/message.h"
#include "app/exit_status.h"
#include "system/process_scope.h"
#include "util/file.h"

static bool redirect(const struct command *command)
{
    if (command->output == COMMAND_TO_STDERR)
        return dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (command->output == COMMAND_INHERITS)
        return true;
    /* In a session of its own, it can neither draw on the terminal nor be stopped by its keys. */
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return setsid() >= 0 && null >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
           dup2(command->spool.input, STDOUT_FILENO) >= 0 &&
           dup2(command->spool.input, STDERR_FILENO) >= 0;
}

/* It tells when it is at the gate. That closes at a successful exec, or else carries the errno. */
static _Noreturn void run_child(const struct command *command, int gate)
{
    char go;
    prctl(PR_SET_NAME, SCOPE_WAITING_NAME, 0, 0, 0);
    bool ready = redirect(command);
    int cause = errno;
    ssize_t length = send(gate, "", 1, MSG_NOSIGNAL) == 1 ? read(gate, &go, 1) : 0;
    if (length == 0)
        _exit(EXIT_PMCTOP_FAILED);
    int status = EXIT_PMCTOP_FAILED;
    if (length < 0) {
        cause = errno;
    } else if (ready) {
        execvp(command->words[0], command->words);
        cause = errno;
        status = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(status);
}

bool command_fork(struct command *command, char **words, enum command_output output,
                  struct error *error)
{
    *command = (struct command){words,
                                .output = output,
                                .gate = -1,
                                .spool = {-1, -1},
                                .orphans.lock = PTHREAD_MUTEX_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    if (output == COMMAND_SPOOLED && !spool_open(&command->spool, error))
        return false;
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return error_system(error, "cannot launch %s", words[0]);
    /* Descendants whose parents die become ours, and so stay recognizable. */
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    /* If our caller ignored it, the kernel would throw the command's status away. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0) {
        close(gate[0]);
        signal(SIGCHLD, inherited);
        run_child(command, gate[1]);
    }
    bool forked = pid > 0 || error_system(error, "cannot launch %s", words[0]);
    close(gate[1]);
    file_close(&command->spool.input);
    command->gate = gate[0];
    command->pid = forked ? pid : 0;
    /* What it does on its way there would be counted as the command's. */
    char arrived;
    return forked && (read(command->gate, &arrived, 1) >= 0 ||
                      error_system(error, "cannot launch %s", words[0]));
}

bool command_poll(struct command *command)
{
    int status;
    if (!command->pid)
        return false;
    pthread_mutex_lock(&command->lock);
    if (!command->reaped && waitpid(command->pid, &status, WNOHANG) == command->pid) {
        command->reaped = true;
        command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    pthread_mutex_unlock(&command->lock);
    command_reap_orphans(command);
    return command->reaped;
}

static void await_exit(struct command *command)
{
    while (!command_poll(command))
        waitid(P_PID, (id_t)command->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
}

bool command_release(struct command *command, struct error *error)
{
    int cause;
    if (!command->pid)
        return true;
    send(command->gate, "", 1, MSG_NOSIGNAL);
    bool failed = read(command->gate, &cause, sizeof cause) == sizeof cause;
    file_close(&command->gate);
    if (!failed)
        return true;
    command->unrunnable = true;
    await_exit(command);
    errno = cause;
    return error_system(error, "cannot run %s", command->words[0]);
}

bool command_is_running(struct command *command)
{
    siginfo_t exited = {0};
    return command->pid &&
           waitid(P_PID, (id_t)command->pid, &exited, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           exited.si_pid == 0;
}

void command_reap_orphans(struct command *command)
{
    pthread_mutex_lock(&command->lock);
    orphans_reap(&command->orphans, command->reaped ? 0 : command->pid);
    pthread_mutex_unlock(&command->lock);
}

/* The caller holds the lock, so the PID cannot have passed to another process. */
static void send_signal(const struct command *command, int signal)
{
    if (!command->reaped)
        kill(command->output == COMMAND_SPOOLED ? -command->pid : command->pid, signal);
}

void command_terminate(struct command *command)
{
    if (!command_is_running(command))
        return;
    pthread_mutex_lock(&command->lock);
    command->asked_to_end = clock_read(CLOCK_MONOTONIC);
    send_signal(command, SIGTERM);
    send_signal(command, SIGCONT);
    pthread_mutex_unlock(&command->lock);
}

/* Such a signal was meant for the command's parent, or went to its whole process group. */
static bool is_from_descendant(struct caught caught)
{
    struct procfs *proc = caught.sender ? procfs_open("/proc", &(struct error){0}) : NULL;
    struct procfs_stat stat = {.ppid = caught.sender};
    for (int depth = 0; proc && depth < LINEAGE_MAX && stat.ppid != getpid(); depth++)
        if (!procfs_read_stat(proc, stat.ppid, 0, &stat))
            break;
    procfs_close(proc);
    return stat.ppid == getpid();
}

/* The terminal's keys signal the whole process group, and its hang-up only the session's leader. */
static bool came_to_both(const struct command *command, struct caught caught)
{
    bool of_terminal = caught.signal == SIGINT || caught.signal == SIGQUIT ||
                       (caught.signal == SIGHUP && getsid(0) != getpid());
    return caught.from_kernel && of_terminal && getpgid(command->pid) == getpgrp();
}

void command_relay(struct command *command, struct caught caught)
{
    if (!command->pid || is_from_descendant(caught))
        return;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    bool ends =
        (caught.signal == SIGINT || caught.signal == SIGTERM) && !signals_is_ignored(caught.signal);
    pthread_mutex_lock(&command->lock);
    /* timeout(1) sends two at once, and that is no sign of impatience. */
    if (ends && command->asked_to_end && now - command->asked_to_end > SECOND)
        send_signal(command, SIGKILL);
    else if (!came_to_both(command, caught))
        send_signal(command, caught.signal);
    if (ends && !command->asked_to_end)
        command->asked_to_end = now;
    pthread_mutex_unlock(&command->lock);
}

static void await_termination(struct command *command)
{
    enum { STEP_MS = 10, STEPS = 200 };
    command_terminate(command);
    for (int step = 0; step < STEPS && !command_poll(command); step++)
        poll(NULL, 0, STEP_MS);
    if (!command_poll(command))
        message("waiting for %s to end; Ctrl-C kills it", command->words[0]);
}

void command_finish(struct command *command, bool terminate)
{
    if (!command->words)
        return;
    bool released = command->gate < 0;
    file_close(&command->gate); /* a command that was never let go ends by itself */
    if (command->pid && released && terminate)
        await_termination(command);
    else if (released && command_is_running(command))
        message("%s goes on without being counted; pmctop waits for its end", command->words[0]);
    if (command->pid)
        await_exit(command);
    spool_finish(&command->spool, command->words[0]);
}

void command_free(struct command *command)
{
    map_free(&command->orphans.unrelated, NULL);
}

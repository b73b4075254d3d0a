#include "app/command.h"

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
#include "app/signals.h"
#include "app/status.h"
#include "proc/scope.h"
#include "util/file.h"

static bool redirect(const struct command *command, enum command_output output)
{
    if (output == COMMAND_TO_STDERR)
        return dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (output == COMMAND_INHERITS)
        return true;
    /* In a session of its own, it can neither draw on the terminal nor be stopped by its keys. */
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return setsid() >= 0 && null >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
           dup2(fileno(command->spool), STDOUT_FILENO) >= 0 &&
           dup2(fileno(command->spool), STDERR_FILENO) >= 0;
}

/* It tells when it is at the gate. That closes at a successful exec, or else carries the errno. */
static _Noreturn void run_child(const struct command *command, enum command_output output, int gate)
{
    char go;
    prctl(PR_SET_NAME, SCOPE_WAITING_NAME, 0, 0, 0);
    bool ready = redirect(command, output);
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
    *command = (struct command){words, .gate = -1};
    if (output == COMMAND_SPOOLED) {
        command->spool = tmpfile();
        if (!command->spool)
            return error_system(error, "cannot create a file in /tmp for the command's output");
        fcntl(fileno(command->spool), F_SETFD, FD_CLOEXEC);
    }
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return error_system(error, "cannot launch %s", words[0]);
    /* Descendants whose parents die become ours, and so stay recognizable. */
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    /* If our caller ignored it, the kernel would throw the command's status away. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0) {
        close(gate[0]);
        run_child(command, output, gate[1]);
    }
    bool forked = pid > 0 || error_system(error, "cannot launch %s", words[0]);
    close(gate[1]);
    command->gate = gate[0];
    command->pid = forked ? pid : 0;
    /* What it does on its way there would be counted as the command's. */
    char arrived;
    return forked && (read(command->gate, &arrived, 1) >= 0 ||
                      error_system(error, "cannot launch %s", words[0]));
}

static bool reap(struct command *command, int flags)
{
    int status;
    if (!command->ended && waitpid(command->pid, &status, flags) == command->pid) {
        command->ended = true;
        command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return command->ended;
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
    reap(command, 0);
    errno = cause;
    return error_system(error, "cannot run %s", command->words[0]);
}

void command_signal(const struct command *command, int signal)
{
    if (command->pid && !command->ended)
        kill(command->spool ? -command->pid : command->pid, signal);
}

bool command_poll(struct command *command)
{
    return command->pid && reap(command, WNOHANG);
}

static void await(struct command *command, int signals)
{
    enum { STEP_MS = 10, PATIENCE = 200 };
    struct pollfd signalled = {.fd = signals, .events = POLLIN};
    for (int steps = 0; !command_poll(command); steps++) {
        if (steps == PATIENCE)
            message("waiting for %s to end; Ctrl-C kills it", command->words[0]);
        if (poll(&signalled, 1, STEP_MS) > 0 && signals_ends_run(signals_take(signals).signal) &&
            steps >= PATIENCE / 2)
            command_signal(command, SIGKILL);
    }
}

static void print_spool(FILE *spool)
{
    char block[8192];
    off_t offset = 0;
    for (ssize_t length; (length = pread(fileno(spool), block, sizeof block, offset)) > 0;
         offset += length)
        if (fwrite(block, 1, (size_t)length, stdout) != (size_t)length)
            break;
    fflush(stdout);
}

void command_finish(struct command *command, int signals)
{
    if (!command->words)
        return;
    bool released = command->gate < 0;
    file_close(&command->gate); /* a command that was never let go ends by itself */
    if (command->pid && released && !command_poll(command)) {
        command_signal(command, SIGTERM);
        command_signal(command, SIGCONT);
    }
    if (command->pid)
        await(command, signals);
    if (command->spool) {
        print_spool(command->spool);
        fclose(command->spool);
    }
}

#include "app/source/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/exit_status.h"
#include "util/file.h"
#include "util/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { NO_SSH = 254, SSH_FAILED = 255 };

/* ssh puts the user and the host into shell commands, such as that of ProxyCommand. */
bool ssh_check_host(const char *host, struct error *error)
{
    const char *name =
        strncmp(host, "ssh://", strlen("ssh://")) == 0 ? host + strlen("ssh://") : host;
    const char *allowed = name == host ? LETTERS "._-@:%" : LETTERS "._-@:%[]";
    return (*name && !strchr("-@", *name) && !strstr(name, "@-") && name[strlen(name) - 1] != '@' &&
            !name[strspn(name, allowed)]) ||
           error_usage(error,
                       "'%s' is not [USER@]HOST or ssh://[USER@]HOST:PORT. ssh's own options "
                       "belong in ~/.ssh/config",
                       host);
}

static _Noreturn void run_ssh(const char *host, const char *command, bool may_ask, int output,
                              int stderr_fd)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Without a terminal, ssh fails where it would ask for a password. */
    if (!may_ask && setsid() >= 0)
        setenv("SSH_ASKPASS_REQUIRE", "never", 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    int null = dup2(stderr_fd, STDERR_FILENO) < 0 ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0)
        execlp("ssh", "ssh", "-T", "--", host, command, (char *)NULL);
    dprintf(STDERR_FILENO, "%s", strerror(errno));
    _exit(NO_SSH);
}

int ssh_start(struct ssh *ssh, const char *host, const char *command, bool may_ask,
              struct error *error)
{
    int output[2] = {-1, -1};
    int errors[2] = {-1, -1};
    /* If SIGCHLD were inherited as ignored, the kernel would discard the status of ssh. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        run_ssh(host, command, may_ask, output[1], errors[1]);
    if (pid > 0) {
        *ssh = (struct ssh){host, pid, errors[0], .ended = false};
        fcntl(ssh->stderr_fd, F_SETFL, O_NONBLOCK);
    } else {
        error_system(error, "cannot start ssh");
        file_close(&output[0]);
        file_close(&errors[0]);
    }
    file_close(&output[1]);
    file_close(&errors[1]);
    return output[0];
}

void ssh_read_stderr(struct ssh *ssh)
{
    enum { PIECE = sizeof ssh->stderr_tail / 2, PIECES_MAX = 256 };
    char piece[PIECE];
    for (int pieces = 0; ssh->pid && ssh->stderr_fd >= 0 && pieces < PIECES_MAX; pieces++) {
        ssize_t length = read(ssh->stderr_fd, piece, sizeof piece - 1);
        if (length == 0)
            file_close(&ssh->stderr_fd);
        if (length <= 0)
            return;
        size_t held = strlen(ssh->stderr_tail);
        text_copy(ssh->stderr_tail, sizeof ssh->stderr_tail,
                  ssh->stderr_tail + held - MIN(held, (size_t)PIECE));
        text_append(ssh->stderr_tail, sizeof ssh->stderr_tail, "%.*s", (int)length, piece);
    }
}

/* Waits for ssh to exit, and kills it after the timeout. Returns false if ssh had to be killed. */
static bool reap(struct ssh *ssh, int timeout_ms)
{
    enum { STEP_MS = 5 };
    int status = 0;
    for (; !ssh->ended && waitpid(ssh->pid, &status, WNOHANG) == 0; timeout_ms -= STEP_MS) {
        if (timeout_ms <= 0)
            kill(ssh->pid, SIGKILL);
        poll(NULL, 0, STEP_MS);
    }
    if (!ssh->ended)
        ssh->status = WIFEXITED(status) ? WEXITSTATUS(status) : SSH_FAILED;
    ssh->ended = true;
    return timeout_ms >= 0;
}

/* The cause of a failure is on the last line, after any warnings. */
static const char *last_line(struct ssh *ssh)
{
    char *stderr_tail = ssh->stderr_tail;
    for (size_t length = strlen(stderr_tail);
         length > 0 && strchr(" \r\n", stderr_tail[length - 1]);)
        stderr_tail[--length] = '\0';
    char *line = strrchr(stderr_tail, '\n');
    return line ? line + 1 : stderr_tail;
}

bool ssh_check_exit(struct ssh *ssh, bool connected, struct error *error)
{
    bool killed = !reap(ssh, 2000);
    ssh_read_stderr(ssh);
    const char *host = ssh->host;
    const char *reason = last_line(ssh);
    /* The remote pmctop went on to count, so its last message was only a warning. */
    if (connected && strncmp(reason, "pmctop: ", strlen("pmctop: ")) == 0)
        reason = "";
    const char *colon = *reason ? ": " : "";
    if (ssh->status == 0 || (killed && !connected))
        return connected || error_fail(error, "%s sent no recording%s%s", host, colon, reason);
    if (ssh->status == NO_SSH && !connected)
        return error_fail(error, "cannot run ssh: %s. Fix: install an OpenSSH client", reason);
    if (ssh->status == SSH_FAILED)
        return error_fail(error, connected ? "the link to %s has died%s%s" : "cannot reach %s%s%s",
                          host, colon, reason);
    if (connected)
        return error_fail(error, "pmctop on %s has ended, with status %d", host, ssh->status);
    if (ssh->status == EXIT_NOT_FOUND || ssh->status == EXIT_CANNOT_RUN)
        return error_fail(
            error,
            "pmctop cannot be run on %s (%s). Fix: install it there, or give its path "
            "with --remote-pmctop",
            host, reason);
    if (strstr(reason, "unexpected 'record'") || strstr(reason, "unknown option"))
        return error_fail(error,
                          "the pmctop on %s is too old for this one. Fix: upgrade it. It said: %s",
                          host, reason);
    error_fail(error, "on %s%s%s", host, *reason ? ": " : ", pmctop failed", reason);
    error->kind = ssh->status == EXIT_USAGE ? ERROR_USAGE : ERROR_FAILED;
    return false;
}

bool ssh_got_through(const struct ssh *ssh)
{
    return ssh->status != SSH_FAILED && ssh->status != NO_SSH;
}

void ssh_stop(struct ssh *ssh)
{
    if (!ssh->pid)
        return;
    if (!ssh->ended)
        kill(ssh->pid, SIGTERM);
    reap(ssh, 200);
    file_close(&ssh->stderr_fd);
    ssh->pid = 0;
}

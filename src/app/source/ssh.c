#include "app/source/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/exit_status.h"
#include "util/file.h"
#include "util/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { NO_SSH = 254, SSH_FAILED = 255 };

/* ssh puts the user and the host into the shell commands of ProxyCommand and its like. */
bool remote_check_host(const char *host, struct error *error)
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

void remote_add_word(struct buffer *command, const char *word)
{
    bool plain = *word && !word[strspn(word, LETTERS "._-+/:,=@")];
    buffer_add(command, plain ? " " : " '");
    /* Outside of the quotes, since fish reads a backslash within them, and csh a '!'. */
    for (; *word; word++)
        buffer_format(command, strchr("'\\!", *word) ? "'\\%c'" : "%c", *word);
    buffer_add(command, plain ? "" : "'");
}

static _Noreturn void run_ssh(const char *host, const char *command, int output, int messages)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    int null = dup2(messages, STDERR_FILENO) < 0 ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0)
        execlp("ssh", "ssh", "-T", "--", host, command, (char *)NULL);
    dprintf(STDERR_FILENO, "%s", strerror(errno));
    _exit(NO_SSH);
}

int remote_start(struct remote *remote, const char *host, const char *command, struct error *error)
{
    int output[2] = {-1, -1};
    int messages[2] = {-1, -1};
    /* If our caller ignored it, the kernel would throw ssh's status away. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = pipe2(output, O_CLOEXEC) == 0 && pipe2(messages, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        run_ssh(host, command, output[1], messages[1]);
    if (pid > 0) {
        *remote = (struct remote){host, pid, messages[0], .ended = false};
        fcntl(remote->messages, F_SETFL, O_NONBLOCK);
    } else {
        error_system(error, "cannot start ssh");
        file_close(&output[0]);
        file_close(&messages[0]);
    }
    file_close(&output[1]);
    file_close(&messages[1]);
    return output[0];
}

void remote_listen(struct remote *remote)
{
    enum { PIECE = sizeof remote->said / 2, PIECES_MAX = 256 };
    char piece[PIECE];
    for (int pieces = 0; remote->pid && remote->messages >= 0 && pieces < PIECES_MAX; pieces++) {
        ssize_t length = read(remote->messages, piece, sizeof piece - 1);
        if (length == 0)
            file_close(&remote->messages);
        if (length <= 0)
            return;
        size_t held = strlen(remote->said);
        text_copy(remote->said, sizeof remote->said,
                  remote->said + held - MIN(held, (size_t)PIECE));
        text_append(remote->said, sizeof remote->said, "%.*s", (int)length, piece);
    }
}

/* Gives ssh a moment to end by itself. Returns whether it did. */
static bool reap(struct remote *remote, int patience_ms)
{
    enum { STEP_MS = 5 };
    int status = 0;
    for (; !remote->ended && waitpid(remote->pid, &status, WNOHANG) == 0; patience_ms -= STEP_MS) {
        if (patience_ms <= 0)
            kill(remote->pid, SIGKILL);
        poll(NULL, 0, STEP_MS);
    }
    if (!remote->ended)
        remote->status = WIFEXITED(status) ? WEXITSTATUS(status) : SSH_FAILED;
    remote->ended = true;
    return patience_ms >= 0;
}

/* The cause comes last, after any warnings. */
static const char *last_words(struct remote *remote)
{
    char *said = remote->said;
    for (size_t length = strlen(said); length > 0 && strchr(" \r\n", said[length - 1]);)
        said[--length] = '\0';
    char *line = strrchr(said, '\n');
    return line ? line + 1 : said;
}

bool remote_explain_end(struct remote *remote, bool connected, struct error *error)
{
    bool goes_on = !reap(remote, 2000);
    remote_listen(remote);
    const char *host = remote->host;
    const char *words = last_words(remote);
    /* A pmctop that went on to count had only warned. */
    if (connected && strncmp(words, "pmctop: ", strlen("pmctop: ")) == 0)
        words = "";
    const char *colon = *words ? ": " : "";
    if (remote->status == 0 || (goes_on && !connected))
        return connected || error_fail(error, "%s sent no recording%s%s", host, colon, words);
    if (remote->status == NO_SSH && !connected)
        return error_fail(error, "cannot run ssh: %s. Fix: install an OpenSSH client", words);
    if (remote->status == SSH_FAILED)
        return error_fail(error, connected ? "the link to %s has died%s%s" : "cannot reach %s%s%s",
                          host, colon, words);
    if (connected)
        return error_fail(error, "pmctop on %s has ended, with status %d", host, remote->status);
    if (remote->status == EXIT_NOT_FOUND || remote->status == EXIT_CANNOT_RUN)
        return error_fail(
            error,
            "pmctop cannot be run on %s (%s). Fix: install it there, or give its path "
            "with --remote-pmctop",
            host, words);
    if (strstr(words, "unexpected 'record'") || strstr(words, "unknown option"))
        return error_fail(error,
                          "the pmctop on %s is too old for this one. Fix: upgrade it. It said: %s",
                          host, words);
    error_fail(error, "on %s%s%s", host, *words ? ": " : ", pmctop failed", words);
    error->kind = remote->status == EXIT_USAGE ? ERROR_USAGE : ERROR_FAILED;
    return false;
}

void remote_stop(struct remote *remote)
{
    if (!remote->pid)
        return;
    if (!remote->ended)
        kill(remote->pid, SIGTERM);
    reap(remote, 200);
    file_close(&remote->messages);
}

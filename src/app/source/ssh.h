/* Runs pmctop on another machine through the user's own ssh, and explains its failures. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

/* All zeros means that ssh was not started. */
struct ssh {
    const char *host;
    pid_t pid;
    int stderr_fd;          /* the standard error of ssh */
    char stderr_tail[1024]; /* the latest text from stderr_fd */
    bool ended;
    int status;
};

/* Refuses a name that ssh, or a shell that ssh starts, could take for anything but a host. */
bool ssh_check_host(const char *host, struct error *error);

/* Returns the descriptor on which the command's output comes, or -1. */
int ssh_start(struct ssh *ssh, const char *host, const char *command, bool may_ask,
              struct error *error);

/* Drains the standard error of ssh, so that ssh never blocks on a full pipe. */
void ssh_read_stderr(struct ssh *ssh);

/* Call this when the output has ended. `connected` says that a recording had begun to arrive. */
bool ssh_check_exit(struct ssh *ssh, bool connected, struct error *error);

/* After ssh_check_exit: whether the status was that of the remote command. */
bool ssh_got_through(const struct ssh *ssh);

void ssh_stop(struct ssh *ssh);

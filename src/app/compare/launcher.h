/* Runs one command at a time to its end, passes signals on to it, and keeps the end of its output.
 */
#pragma once

#include "app/session/workload.h"

enum { LAUNCHER_TAIL_SIZE = 4096 };

struct launcher {
    struct workload workload;
    int stop_signal; /* the signal that has asked pmctop to end, or 0 */

    /* The remaining fields are private. */
    struct signal_state inherited;
    int signals;
    int output;
    size_t tail_length;
    char tail[LAUNCHER_TAIL_SIZE];
};

/* Takes over the signals. Close the launcher after a failure too. */
bool launcher_open(struct launcher *launcher, struct error *error);
void launcher_close(struct launcher *launcher);

/* Forks a workload, which waits for workload_start. Call launcher_finish after a failure too. */
bool launcher_fork(struct launcher *launcher, char **argv, struct error *error);

/* Waits until the workload may have ended, or `fd` is readable. */
void launcher_wait(struct launcher *launcher, int fd);

/*
 * Reaps the workload. If `ok` and its status is not 0, this prints the end of its output and fails
 * with that status. `what` names it in the message. After a signal, this fails without an error.
 */
bool launcher_finish(struct launcher *launcher, bool ok, const char *what, struct error *error);

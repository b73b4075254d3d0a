/* Signals, read from a descriptor like any other input. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "util/error.h"

struct caught {
    int signal;       /* 0 if none was waiting */
    bool from_kernel; /* as are those of the terminal's keys */
    pid_t sender;     /* 0 if it is no process that pmctop can see */
};

enum signal_set {
    SIGNALS_ENDING = 1 << 0,
    SIGNALS_OF_COMMAND = 1 << 1,  /* SIGCHLD, and those that only mean something to a command */
    SIGNALS_OF_TERMINAL = 1 << 2, /* those that stop, continue and resize the dashboard */
};

/*
 * Blocks these sets for this thread and all that it starts. Returns a descriptor for signals_take,
 * or -1.
 */
int signals_open(unsigned sets, struct error *error);
struct caught signals_take(int fd);

static inline bool signals_ends_run(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

/* Whether pmctop was started with this signal ignored, and so its command too. */
bool signals_is_ignored(int signal);

/* Stops the process as Ctrl-Z would have, and returns once it is continued. */
void signals_suspend(void);

/* Has the kernel end the process by SIGALRM, which no killable wait holds off. */
void signals_die_after(unsigned seconds);

/* Signals, read from a descriptor like any other input. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "util/error.h"

struct received_signal {
    int signal;       /* 0 if none was waiting */
    bool from_kernel; /* true for the signals of the terminal's keys */
    pid_t sender;     /* 0 if the sender is not a process that pmctop can see */
};

enum signal_set {
    SIGNALS_ENDING = 1 << 0,
    SIGNALS_OF_WORKLOAD = 1 << 1, /* SIGCHLD, and signals that matter only to a workload */
    SIGNALS_OF_TERMINAL = 1 << 2, /* signals that stop, continue and resize the dashboard */
};

/*
 * Blocks these sets in this thread and in the threads that it starts. Returns a descriptor for
 * signals_take, or -1.
 */
int signals_open(unsigned sets, struct error *error);
struct received_signal signals_take(int fd);

/* What signals_open changes. A child that is forked later must not inherit those changes. */
struct signal_state {
    sigset_t blocked;
    bool ignores_pipe;
    bool ignores_file_size;
};

struct signal_state signals_save(void);
void signals_restore(const struct signal_state *state);

static inline bool signals_ends_run(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

/* Whether pmctop was started with this signal ignored. The workload then ignores it too. */
bool signals_is_ignored(int signal);

/* Stops the process as Ctrl-Z would have, and returns once the process is continued. */
void signals_suspend(void);

/* Makes the kernel end the process with SIGALRM, which interrupts any killable wait. */
void signals_die_after(unsigned seconds);

/*
 * The thread that takes signals, and so acts whatever the main thread waits for. It passes signals
 * on to the command and reaps its orphans. Once the run is to end, it is also a watchdog: it exits
 * if the main thread stays blocked, as on a terminal that nobody reads or a disk that hangs.
 */
#pragma once

#include <stdatomic.h>

#include "app/session/workload.h"

struct supervisor {
    int stop; /* readable once a signal has come, and no command is left to decide what that means
               */
    atomic_bool signalled;
    atomic_bool relays; /* the signals that end a run go to the command */

    /* Private. */
    struct command *command;
    int signals;
    int control;
    bool started;
    pthread_t thread;
    clockid_t main_clock;
    pthread_mutex_t lock; /* guards the rest */
    bool closing;
    int final_status; /* -1 until all output is done */
    void (*rescue)(void *context);
    void *context;
};

/* Call it on the main thread, before any other starts. Close it after a failure too. */
bool supervisor_open(struct supervisor *supervisor, struct command *command, bool relays,
                     struct error *error);
void supervisor_close(struct supervisor *supervisor);

/* What to call before a forced exit, to restore the terminal; NULL for nothing. */
void supervisor_set_rescue(struct supervisor *supervisor, void (*rescue)(void *context),
                           void *context);

/* Calls that function now, if there is one. */
void supervisor_rescue(struct supervisor *supervisor);

/* Only cleaning up is left. If that blocks, pmctop exits with this status, signal or not. */
void supervisor_expect_exit(struct supervisor *supervisor, int status);

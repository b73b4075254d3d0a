/*
 * The thread that receives signals, so that pmctop reacts even while the main thread waits. This
 * thread passes signals on to the workload and reaps its orphans. Once the run is to end, the
 * thread is also a watchdog: it exits if the main thread stays blocked, for example on a
 * terminal that nobody reads or on a disk that hangs.
 */
#pragma once

#include <stdatomic.h>

#include "app/session/workload.h"

struct signal_thread {
    /* Becomes readable when a signal has ended the run. A running workload can delay that. */
    int stop_fd;
    atomic_bool signalled;
    atomic_bool forwards_signals; /* the signals that end a run go to the workload */

    /* The remaining fields are private. */
    struct workload *workload;
    int signal_fd;
    int wake_fd;
    bool started;
    pthread_t thread;
    clockid_t main_clock;
    pthread_mutex_t lock; /* guards the fields below */
    bool closing;
    int final_status; /* -1 until all output is done */
    void (*restore_terminal)(void *context);
    void *context;
};

/* Call this on the main thread, before any other thread starts. Close after a failure too. */
bool signal_thread_open(struct signal_thread *self, struct workload *workload,
                        bool forwards_signals, struct error *error);
void signal_thread_close(struct signal_thread *self);

/* Sets the function that restores the terminal before a forced exit. NULL clears the function. */
void signal_thread_set_terminal_hook(struct signal_thread *self,
                                     void (*restore_terminal)(void *context), void *context);

/* Calls the terminal hook now, if there is one. */
void signal_thread_restore_terminal(struct signal_thread *self);

/* Declares that only cleaning up is left. If that blocks, pmctop exits with this status. */
void signal_thread_expect_exit(struct signal_thread *self, int status);

/*
 * The workload is the program after "--". The child waits between fork and exec until the counters
 * are in place.
 */
#pragma once

#include <sys/resource.h>

#include "app/session/signals.h"
#include "app/session/workload_output.h"
#include "system/orphans.h"

enum workload_stdio {
    WORKLOAD_INHERITS,
    WORKLOAD_TO_STDERR, /* pmctop's own data is on standard output */
    WORKLOAD_CAPTURED,  /* the dashboard has the terminal, so the workload is detached */
    WORKLOAD_PIPED,     /* it has no input, and the caller reads its output */
};

/* All zeros means no workload, for which these functions do nothing. */
struct workload {
    char **argv;
    pid_t pid;
    enum workload_stdio stdio;
    int exec_socket; /* the child waits on this socket; -1 once the child was started */
    struct workload_output output;
    struct orphans orphans;
    bool exec_failed;
    int status;          /* as a shell reports it; valid once `reaped` is set */
    struct rusage usage; /* likewise, with that of the descendants that it waited for */

    /* The signal thread sends signals, so the lock guards the remaining fields. */
    pthread_mutex_t lock;
    bool reaped;
    int64_t termination_time; /* of the first request to end, on the monotonic clock; or 0 */
};

/* Call this before there is any thread, counter or signal handling for the child to inherit. */
bool workload_fork(struct workload *workload, char **argv, enum workload_stdio stdio,
                   struct error *error);

/* For WORKLOAD_PIPED. Takes over `output`. Signals may have been taken over since `signals`. */
bool workload_fork_piped(struct workload *workload, char **argv, int output,
                         const struct signal_state *signals, struct error *error);

/* Lets the child exec. After a failure the child has ended, with status 125, 126 or 127. */
bool workload_start(struct workload *workload, struct error *error);

/* Reaps the workload and returns true if it has ended. No sampler may still be counting it. */
bool workload_poll(struct workload *workload);

/* Sends SIGTERM if `terminate`, waits for the workload, and prints its captured output. */
void workload_finish(struct workload *workload, bool terminate);
void workload_free(struct workload *workload);

/* Any thread may call the remaining functions. */

bool workload_is_running(struct workload *workload);
void workload_terminate(struct workload *workload);
void workload_reap_orphans(struct workload *workload);

/* Passes on a signal that pmctop received, unless the workload sent or also received it. */
void workload_forward_signal(struct workload *workload, struct received_signal received);

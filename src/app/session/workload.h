/* The command after "--". It waits between fork and exec until the counters are in place. */
#pragma once

#include "app/session/workload_output.h"
#include "app/session/signals.h"
#include "system/orphans.h"

enum command_output {
    COMMAND_INHERITS,
    COMMAND_TO_STDERR, /* pmctop's data is on stdout */
    COMMAND_SPOOLED,   /* the dashboard has the terminal, so it leads a session of its own */
};

/* All zeros is no command, for which these functions do nothing. */
struct command {
    char **words;
    pid_t pid;
    enum command_output output;
    int gate; /* our end of the socket that it waits on; -1 once it was let go */
    struct spool spool;
    struct orphans orphans;
    bool unrunnable; /* it did not get through its exec */
    int status;      /* as a shell reports it; set once it has been reaped */

    /* The supervisor's thread sends signals, so the lock guards these. */
    pthread_mutex_t lock;
    bool reaped;
    int64_t asked_to_end; /* when it first was, on the monotonic clock; else 0 */
};

/* Call it before there is any thread, counter or signal handling for the command to inherit. */
bool command_fork(struct command *command, char **words, enum command_output output,
                  struct error *error);

/* Lets it exec. If that fails, it has ended, with status 125, 126 or 127. */
bool command_release(struct command *command, struct error *error);

/* Reaps it if it has ended, and returns whether it has. No sampler may still count it. */
bool command_poll(struct command *command);

/*
 * Waits for its end, after sending it SIGTERM if `terminate`. Then prints what it wrote to the
 * spool.
 */
void command_finish(struct command *command, bool terminate);
void command_free(struct command *command);

/* Any thread may call the rest. */

bool command_is_running(struct command *command);
void command_terminate(struct command *command);
void command_reap_orphans(struct command *command);

/* Passes on a signal that pmctop got, unless the command has got it too, or sent it. */
void command_relay(struct command *command, struct caught caught);

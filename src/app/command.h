/* The command after "--". It waits between fork and exec until the counters are in place. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "util/error.h"

enum command_output {
    COMMAND_INHERITS,
    COMMAND_TO_STDERR, /* pmctop's data is on stdout */
    COMMAND_SPOOLED,   /* the dashboard has the terminal */
};

/* All zeros is no command, for which these functions do nothing. */
struct command {
    char **words;
    pid_t pid;
    int gate;        /* our end of the socket that it waits on; -1 once it was let go */
    FILE *spool;     /* with one, it leads a session of its own */
    bool unrunnable; /* it did not get through its exec */
    bool ended;
    int status; /* as a shell reports it; set once it has ended */
};

/* Call it before there is any thread, counter or signal handling for the command to inherit. */
bool command_fork(struct command *command, char **words, enum command_output output,
                  struct error *error);

/* Lets it exec. If that fails, it has ended, with status 125, 126 or 127. */
bool command_release(struct command *command, struct error *error);

void command_signal(const struct command *command, int signal);

/* Collects its status if it has ended. Returns whether it has. */
bool command_poll(struct command *command);

/*
 * Sends it SIGTERM if it still runs, and waits for it; after a second, a signal on `signals` kills
 * it. Then prints what it wrote to the spool.
 */
void command_finish(struct command *command, int signals);

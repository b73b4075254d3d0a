/*
 * Keeps the end of what a command writes behind the dashboard. A process of its own reads that, so
 * the command neither blocks nor gets SIGPIPE when pmctop is stopped, is killed or has left.
 */
#pragma once

#include "util/error.h"

enum { SPOOL_MIB = 4 };

struct spool {
    int input;   /* for the command to write to */
    int control; /* a socket to the spool's process */
};

/* Call it before there is any thread. Both descriptors are -1 after a failure. */
bool spool_open(struct spool *spool, struct error *error);

/* Prints what it has on standard output, and closes it. What is written later is dropped. */
void spool_finish(struct spool *spool, const char *command_name);

/*
 * Keeps the end of what a workload writes while the dashboard has the terminal. A separate process
 * reads that output, so the workload neither blocks nor gets SIGPIPE when pmctop is stopped, is
 * killed or has exited.
 */
#pragma once

#include "util/error.h"

struct workload_output {
    int input;   /* the pipe that the workload writes to */
    int control; /* a socket to the reading process */
};

/* Call this before there is a second thread. Both descriptors are -1 after a failure. */
bool workload_output_open(struct workload_output *output, struct error *error);

/* Prints the kept output, and closes the descriptors. Later output is dropped. */
void workload_output_finish(struct workload_output *output, const char *workload_name);

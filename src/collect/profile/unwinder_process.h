/* Starts and ends pmctop-unwinder. */
#pragma once

#include <sys/types.h>

#include "symbol/protocol.h"
#include "util/error.h"

/* pmctop's ends of the descriptors that symbol/protocol.h describes. The sockets never block. */
struct unwinder_process {
    pid_t pid; /* 0 if none runs */
    int stream;
    int files;
    struct unwinder_status *status;
};

#define NO_UNWINDER_PROCESS ((struct unwinder_process){0, -1, -1, NULL})

bool unwinder_process_start(struct unwinder_process *process, struct error *error);

/* Kills the process, if there is one, and returns the file that it was reading. */
uint32_t unwinder_process_stop(struct unwinder_process *process);

/* The exit statuses of pmctop's own failures. */
#pragma once

#include <stdlib.h>

#include "util/error.h"

enum {
    EXIT_USAGE = 2,
    EXIT_GATE = 3,
    EXIT_PMCTOP_FAILED = 125, /* replaces EXIT_FAILURE if there is a workload, which may exit 1 */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* These functions print an error, and return the exit status for that error. */
int exit_status_report(const struct error *error, bool has_workload);
int exit_status_report_no_memory(bool has_workload);

/* Writes the status to the debug log, and returns the status. */
int exit_status_log(int status);

/* The exit status for a failure of pmctop's own. */
#pragma once

#include <stdlib.h>

#include "util/error.h"

enum {
    EXIT_USAGE = 2,
    EXIT_PMCTOP_FAILED = 125, /* in place of EXIT_FAILURE, which a command may exit with */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* Prints the error, and returns its status. `launches` if the command line has "-- COMMAND". */
int status_report(const struct error *error, bool launches);

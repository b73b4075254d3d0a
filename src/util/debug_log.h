/* A log for bug reports, which the user turns on with the variable PMCTOP_DEBUG_LOG. */
#pragma once

#include "util/error.h"

/* Appends to `path` from now on. Call this function before a second thread starts. */
bool debug_log_open(const char *path, struct error *error);
void debug_log_close(void);

/* Writes one line, with the time, if the log is open. The text may be untrusted. Keeps errno. */
void debug_log(const char *format, ...) PRINTF_LIKE(1);

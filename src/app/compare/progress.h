/* Shows on standard error how far a comparison has come. */
#pragma once

#include "analysis/benchmark.h"

/* All zeros has shown nothing yet. */
struct progress {
    int64_t last_time; /* on the monotonic clock */
    bool on_screen;
};

/* A terminal gets one line that is rewritten. A log gets a line now and then. */
void progress_show(struct progress *progress, const char *stage, const struct benchmark *benchmark);

/* Removes the line from a terminal. */
void progress_clear(struct progress *progress);

/* Notices that the machine has been suspended: CLOCK_BOOTTIME then gains on CLOCK_MONOTONIC. */
#pragma once

#include "util/clock.h"

/* The time spent in suspend since boot. Two clocks cannot be read at once, so it has two bounds. */
struct suspended_time {
    int64_t at_least;
    int64_t at_most;
};

struct suspended_time suspend_read(void);

/* Whether the machine has been suspended since `then` was read. */
bool suspend_happened_since(struct suspended_time then);

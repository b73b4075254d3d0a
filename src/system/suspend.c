#include "system/suspend.h"

struct suspended_time suspend_read(void)
{
    int64_t before = clock_read(CLOCK_MONOTONIC);
    int64_t since_boot = clock_read(CLOCK_BOOTTIME);
    return (struct suspended_time){since_boot - clock_read(CLOCK_MONOTONIC), since_boot - before};
}

bool suspend_happened_since(struct suspended_time then)
{
    /* The margin is for the rounding of the clocks. */
    return suspend_read().at_least > then.at_most + MILLISECOND;
}

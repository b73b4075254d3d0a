/* What each CPU of the whole machine did in one interval, as /proc/stat has it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The states exclude each other: user time is without guest time, and idle time includes iowait. */
enum cpu_state { CPU_USER, CPU_SYSTEM, CPU_IRQ, CPU_STEAL, CPU_GUEST, CPU_IDLE, CPU_STATES };

/* The shares are unknown if all ticks are 0. */
struct cpu_ticks {
    unsigned cpu;
    uint32_t ticks[CPU_STATES];
};

/* All zeros is a load that is not known. */
struct machine_load {
    size_t length;
    struct cpu_ticks *cpus; /* the online CPUs, in order of their numbers */
};

static inline uint64_t cpu_ticks_total(const struct cpu_ticks *cpu)
{
    uint64_t total = 0;
    for (size_t state = 0; state < CPU_STATES; state++)
        total += cpu->ticks[state];
    return total;
}

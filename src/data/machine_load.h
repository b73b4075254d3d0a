/* What each CPU of the whole machine did in one interval, as /proc/stat has it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The states exclude each other: user time is without guest time, and idle time includes iowait.
 * Recordings store them in this order.
 */
enum cpu_state { CPU_USER, CPU_SYSTEM, CPU_IRQ, CPU_STEAL, CPU_GUEST, CPU_IDLE, CPU_STATES };

/* The most ticks of one state in one interval, so that no sum can overflow. */
#define CPU_TICKS_MAX ((uint64_t)UINT32_MAX)

/* The shares are unknown if all ticks are 0. */
struct cpu_ticks {
    unsigned cpu;
    uint64_t ticks[CPU_STATES];
};

/* All zeros is a load that is not known. */
struct machine_load {
    size_t length;
    struct cpu_ticks *cpus; /* the online CPUs, in order of their numbers */
};

/* "user", "system" and so on */
const char *cpu_state_name(enum cpu_state state);

uint64_t cpu_ticks_total(const struct cpu_ticks *cpu);

/* The state's share of all ticks, from 0 to 100. NAN if that is unknown. */
double cpu_ticks_percent(const struct cpu_ticks *cpu, enum cpu_state state);

void cpu_ticks_add(struct cpu_ticks *sum, const struct cpu_ticks *more);

/* The ticks of all CPUs together. */
struct cpu_ticks machine_load_sum(const struct machine_load *load);

/* Adds CPU by CPU. The sum gains the CPUs that it did not have. */
void machine_load_add(struct machine_load *sum, const struct machine_load *more);

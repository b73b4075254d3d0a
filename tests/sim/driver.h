/* Which PMU takes an event, and as what: perf_init_event and the drivers' event_init. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "machine.h"

struct hardware_event {
    size_t kind;
    uint64_t counters;
    const struct code *code; /* NULL if the CPU lacks it, so that it counts nothing */
};

/* All other events belong to the simulator, so that none reaches a real PMU. */
bool driver_is_software(const struct perf_event_attr *attr);

/* Returns 0 or an errno. */
int driver_find_event(const struct perf_event_attr *attr, int cpu, struct hardware_event *event);

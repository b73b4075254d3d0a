/* The parts of a task's time on the bpf engine: on the CPU, waiting for it, and blocked. */
#pragma once

#include "collect/bpf/slice.h"
#include "data/task_usage.h"
#include "event/event_set.h"

/* A count for each part, by its usage_field. */
struct slice_times {
    struct count of[USAGE_FIELDS];
};

/* Splits the time of a sum. `wait` replaces its own wait. */
struct slice_times slice_times_of_sum(const struct slice_sum *sum, struct count wait,
                                      bool traces_interrupts);

/* Sets the counts of the events that are parts of time, and of those that cannot be counted. */
void slice_times_store(const struct slice_times *parts, const struct event_set *events,
                       const struct run *run, struct count *counts);

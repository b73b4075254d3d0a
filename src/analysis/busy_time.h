/*
 * A target's busy time is the time in which it ran, waited for a CPU, or was blocked. This splits
 * it into the time in which the target made progress, and what it lost.
 */
#pragma once

#include "model/target.h"

/* LOSS_WAIT is without throttled time. */
enum loss { LOSS_WAIT, LOSS_QUOTA, LOSS_IO, LOSS_INTERRUPTS, LOSS_STEAL, LOSSES };

/* Nanoseconds. A loss that is not known is left out. */
struct busy_time {
    double total;
    double wait; /* with throttled time */
    double lost[LOSSES];
    unsigned quality;
    bool interrupts_traced; /* otherwise they are estimated from the machine's load, like steal */
    bool knows_throttling;
};

/* The indexes of the events, or -1. */
struct busy_time_events {
    int wait;
    int throttled;
    int io_wait;
    int irq;
};

struct busy_time_events busy_time_events_of(const struct run *run);

/* Returns false if the target's CPU time or wait is unknown. */
bool busy_time_of(struct busy_time *busy, const struct target_counts *sum,
                  const struct busy_time_events *events, const struct machine_load *machine);

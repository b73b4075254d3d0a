/*
 * A target's busy time is the time in which it ran, waited for a CPU, or was blocked. This splits
 * it into the time in which the target made progress, and what it lost. While one of its threads
 * waits for another, the target as a whole loses nothing, so that wait is left out where it was
 * measured.
 */
#pragma once

#include "model/target.h"

/* LOSS_WAIT is without throttled time. */
enum loss { LOSS_WAIT, LOSS_QUOTA, LOSS_IO, LOSS_INTERRUPTS, LOSS_STEAL, LOSSES };

/* Nanoseconds. A loss that is not known is left out. */
struct busy_time {
    double total;
    double cpu;
    double wait;     /* all of it, with throttled time and `own_wait` */
    double own_wait; /* for its own tasks */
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

/* `sum` is the target's in this snapshot. Returns false if its CPU time or wait is unknown. */
bool busy_time_of(struct busy_time *busy, const struct target *target,
                  const struct target_counts *sum, const struct busy_time_events *events,
                  const struct snapshot *snapshot);

/* All losses together, as a share of the total. */
double busy_time_lost_share(const struct busy_time *busy);

/* Finds out which of a run's events can be counted here, and says why the others cannot. */
#pragma once

#include "collect/pmu_support.h"
#include "data/run_info.h"

/*
 * Returns whether counters can count an event. If not, `described` has the reason, unless that is
 * only that no counter gives it. /proc may still have the event.
 */
bool event_probe_try(const struct pmu_support *machine, const struct event *event,
                     struct run_event *described);

/* Tries each event, and returns the set of those that counters can count. */
struct event_mask event_probe_all(const struct pmu_support *machine, const struct event_set *events,
                                  struct run *run);

/* Completes the run's events, once it is known which of them the engine has counters for. */
void event_probe_describe(const struct pmu_support *machine, const struct event_set *events,
                          struct event_mask countable, struct run *run);

/* Plans for this machine: by trying its PMU, and by the constraints of an event file. */
bool event_probe_plan(const struct pmu_support *machine, const struct event_set *events,
                      struct event_mask wanted, bool no_copies, struct plan *plan,
                      struct error *error);

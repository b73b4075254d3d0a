/* Finds out which of a run's events can be counted here, and says why the others cannot. */
#pragma once

#include "collect/pmu_support.h"
#include "data/run_info.h"

/*
 * Returns whether counters can count an event. If not, `run_event` gets the reason, unless the
 * event has no counter at all. /proc may still give the event. A tracepoint is not opened, since
 * the kernel takes tens of milliseconds to close one.
 */
bool event_probe_try(const struct pmu_support *support, const struct event *event,
                     struct run_event *run_event);

/* Why a field is not among the `usage_fields` of `support`. */
const char *event_probe_why_no_usage(const struct pmu_support *support, enum usage_field field);

/* Opens each event, and returns the set of those that counters can count. */
struct event_mask event_probe_all(const struct pmu_support *support, const struct event_set *events,
                                  struct run *run);

/* Fills in the rest of the run's events. `countable` has those that the engine has counters for. */
void event_probe_describe(const struct pmu_support *support, const struct event_set *events,
                          struct event_mask countable, struct run *run);

/* Calls plan_make, testing each group on the PMU and against an event file's constraints. */
bool event_probe_plan(const struct pmu_support *support, const struct event_set *events,
                      struct event_mask wanted, bool no_duplicates, struct plan *plan,
                      struct error *error);

/* Decides from an event file's constraints whether events can be counted at the same time. */
#pragma once

#include "event/encoding.h"

/*
 * `counters` has the counters that the PMU has. `watchdog` adds the NMI watchdog's cycles event. A
 * generic event is assumed to fit any general counter, and its own fixed counter.
 */
bool counter_constraints_hold(const struct encoding *const *encodings, size_t length,
                              struct constraint counters, bool watchdog);

/* Whether events can have a PMU's counters at the same time, going by an event file. */
#pragma once

#include "event/encoding.h"

/*
 * `counters` has those that exist. `watchdog` adds the NMI watchdog's event, which counts cycles.
 * A generic event is taken to fit any general counter, and its own fixed one.
 */
bool constraints_hold(const struct encoding *const *encodings, size_t length,
                      struct constraint counters, bool watchdog);

/* Chooses the event to sample, as an index among the run's events or PROFILE_EVENT_DEFAULT. */
#pragma once

#include "view/column.h"

/* The event that a bad value in the column has too much of: misses for MPKI, cycles for IPC. */
size_t profile_event_of_column(const struct column *column, const struct run *run);

/* The next of the `offered` events that can be sampled. After the last comes CPU time. */
size_t profile_event_after(size_t event, struct event_mask offered, const struct run *run);

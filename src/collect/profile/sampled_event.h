/* Turns the event of a request into one that the kernel can sample, or says why it cannot. */
#pragma once

#include "collect/profile/sampling_events.h"
#include "data/profile.h"
#include "event/event_set.h"

/* Chooses the event of `events`, and fills in the event and the flags of `info`. */
bool sampled_event_choose(struct sampling_events *events, const struct event_set *set,
                          const struct run *run, size_t index, struct profile_info *info,
                          struct error *error);

/* The least period for an event that needs a struct sampling_period, and otherwise 0. */
uint64_t sampled_event_least_period(const struct event_set *set, size_t index);

/* The counter of the PMU that a request takes. It is all zeros if that takes none. */
struct encoding sampled_event_counter(const struct event_set *set,
                                      const struct profile_request *request);

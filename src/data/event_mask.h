/* A set of a run's events, by their indexes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most events of one run. */
enum { EVENTS_MAX = 64, EVENT_MASK_WORDS = (EVENTS_MAX + 63) / 64 };

/* All zeros is the empty set. */
struct event_mask {
    uint64_t words[EVENT_MASK_WORDS];
};

#define FOR_EACH_EVENT(event, mask)                                     \
    for (size_t event = event_mask_next(mask, 0); (event) < EVENTS_MAX; \
         (event) = event_mask_next(mask, (event) + 1))

static inline bool event_mask_has(struct event_mask mask, size_t event)
{
    return mask.words[event / 64] >> event % 64 & 1;
}

static inline void event_mask_add(struct event_mask *mask, size_t event)
{
    mask->words[event / 64] |= UINT64_C(1) << event % 64;
}

/* The set that has only this event. */
struct event_mask event_mask_of(size_t event);

/* The set of the first `length` events. */
struct event_mask event_mask_first(size_t length);

struct event_mask event_mask_or(struct event_mask a, struct event_mask b);
struct event_mask event_mask_and(struct event_mask a, struct event_mask b);
bool event_mask_equal(struct event_mask a, struct event_mask b);
bool event_mask_is_subset(struct event_mask part, struct event_mask whole);
size_t event_mask_count(struct event_mask mask);

/* The lowest event of the set that is not below `from`, or EVENTS_MAX if there is none. */
size_t event_mask_next(struct event_mask mask, size_t from);

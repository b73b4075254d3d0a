#include "data/event_mask.h"

#include <string.h>

struct event_mask event_mask_of(size_t event)
{
    struct event_mask mask = {0};
    event_mask_add(&mask, event);
    return mask;
}

struct event_mask event_mask_first(size_t length)
{
    struct event_mask mask = {0};
    for (size_t event = 0; event < length; event++)
        event_mask_add(&mask, event);
    return mask;
}

struct event_mask event_mask_or(struct event_mask a, struct event_mask b)
{
    for (size_t i = 0; i < EVENT_MASK_WORDS; i++)
        a.words[i] |= b.words[i];
    return a;
}

struct event_mask event_mask_and(struct event_mask a, struct event_mask b)
{
    for (size_t i = 0; i < EVENT_MASK_WORDS; i++)
        a.words[i] &= b.words[i];
    return a;
}

bool event_mask_equal(struct event_mask a, struct event_mask b)
{
    return memcmp(a.words, b.words, sizeof a.words) == 0;
}

bool event_mask_is_subset(struct event_mask part, struct event_mask whole)
{
    return event_mask_equal(event_mask_and(part, whole), part);
}

size_t event_mask_count(struct event_mask mask)
{
    size_t count = 0;
    for (size_t i = 0; i < EVENT_MASK_WORDS; i++)
        count += (size_t)__builtin_popcountll(mask.words[i]);
    return count;
}

size_t event_mask_next(struct event_mask mask, size_t from)
{
    for (; from < EVENTS_MAX; from += 64 - from % 64) {
        uint64_t rest = mask.words[from / 64] >> from % 64;
        if (rest)
            return from + (size_t)__builtin_ctzll(rest);
    }
    return EVENTS_MAX;
}

/* A count of events, together with its quality: whether the count is exact, or known at all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "data/event_mask.h"

/* Every run counts CPU time, as its first event. */
enum { EVENT_TASK_CLOCK = 0 };

/* These are flags. A value that has none of them is exact. */
enum quality {
    QUALITY_UNSUPPORTED = 1 << 0,
    QUALITY_DENIED = 1 << 1,
    QUALITY_NOT_SCHEDULED = 1 << 2,
    QUALITY_NOT_ATTACHED = 1 << 3,
    QUALITY_UNDEFINED = 1 << 4,
    QUALITY_SCALED = 1 << 5,
    QUALITY_PARTIAL = 1 << 6,
    QUALITY_IMPLAUSIBLE = 1 << 7,

    /*
     * Goes with QUALITY_PARTIAL in the result of a formula that more events would not always raise.
     * Such a result is not a lower bound. The flag only chooses the mark in a table: counts, JSON
     * and recordings never have it.
     */
    QUALITY_NO_BOUND = 1 << 8,

    /* With any of these there is no value. */
    QUALITY_UNKNOWN = QUALITY_UNSUPPORTED | QUALITY_DENIED | QUALITY_NOT_SCHEDULED |
                      QUALITY_NOT_ATTACHED | QUALITY_UNDEFINED,
};

enum { QUALITY_FLAGS = 8 };

struct count {
    uint64_t value; /* 0 if unknown */
    unsigned quality;
};

/* The name of the flag 1 << bit. */
const char *quality_name(unsigned bit);

/* The quality of a result that is computed from two values, and needs both. */
unsigned quality_combine(unsigned a, unsigned b);

static inline bool quality_known(unsigned quality)
{
    return !(quality & QUALITY_UNKNOWN);
}

/* Adding an unknown count to a known one gives a lower bound. An exact zero changes nothing. */
void count_add(struct count *sum, struct count more);
void counts_add(struct count *sums, const struct count *more, size_t length);

/* Marks a known count as a lower bound. */
struct count count_partial(struct count count);
void counts_mark_partial(struct count *counts, size_t length);

/*
 * Chooses between two measurements of the same thing: a complete one, preferring `a`, or else the
 * higher lower bound.
 */
struct count count_best(struct count a, struct count b);

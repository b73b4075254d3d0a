/* The totals that the kernel keeps for every task, without any counter: time, faults, switches. */
#pragma once

#include <stdint.h>

#include "data/count.h"
#include "util/clock.h"

enum usage_field {
    USAGE_NONE, /* never known: stands for an event that only a counter gives */
    USAGE_CPU_TIME,
    USAGE_USER_TIME,
    USAGE_SYSTEM_TIME,
    USAGE_IRQ_TIME,
    USAGE_WAIT_TIME,
    USAGE_THROTTLED_TIME,
    USAGE_IO_WAIT_TIME,
    USAGE_FAULTS,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_SWITCHES,
    USAGE_MIGRATIONS,
    USAGE_FIELDS,
};

static inline bool usage_is_time(enum usage_field field)
{
    return field >= USAGE_CPU_TIME && field <= USAGE_IO_WAIT_TIME;
}

/* Totals since the task was born. All zeros is "nothing known". */
struct usage {
    uint64_t values[USAGE_FIELDS];
    unsigned known; /* a bit for each field */
};

/* The usage of a task at its birth. */
#define USAGE_AT_BIRTH ((struct usage){.known = ~(1U << USAGE_NONE)})

static inline bool usage_has(const struct usage *usage, enum usage_field field)
{
    return usage->known & 1U << field;
}

static inline void usage_set(struct usage *usage, enum usage_field field, uint64_t value)
{
    usage->values[field] = value;
    usage->known |= 1U << field;
}

/*
 * The kernel adds up a wait only when the wait ends, so one interval can get the wait of several.
 */
static inline struct count count_of_wait(uint64_t wait, int64_t interval)
{
    bool longer = (int64_t)wait > interval + 50 * MILLISECOND;
    return (struct count){wait, longer ? QUALITY_IMPLAUSIBLE : 0};
}

/* The increase between two readings. It is unknown if the total fell. */
static inline struct count usage_between(const struct usage *then, const struct usage *now,
                                         enum usage_field field)
{
    if (!usage_has(then, field) || !usage_has(now, field) ||
        now->values[field] < then->values[field])
        return (struct count){.quality = QUALITY_NOT_ATTACHED};
    return (struct count){.value = now->values[field] - then->values[field]};
}

/*
 * Whether the task ran between two readings. CPU time alone does not tell, because the CPU time of
 * a task that has just woken stands still until the kernel's next tick.
 */
static inline bool usage_grew(const struct usage *then, const struct usage *now)
{
    for (enum usage_field field = USAGE_CPU_TIME; field < USAGE_FIELDS; field++)
        if (usage_between(then, now, field).value > 0)
            return true;
    return false;
}

/* Usage also has the work of exiting, but a much larger lead means that a counter was stopped. */
static inline bool counted_time_falls_short(uint64_t counted, uint64_t cpu_time)
{
    return cpu_time > counted + counted / 2 + 30 * MILLISECOND;
}

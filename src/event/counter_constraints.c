#include "event/counter_constraints.h"

#include <linux/perf_event.h>

enum { COUNTERS_MAX = 64, FIXED_SHIFT = 32 };

/* The counters that can take it: the general ones in the low half, and the fixed ones above. */
static uint64_t choices_of(const struct encoding *encoding, struct constraint counters)
{
    struct constraint own = encoding->constraint;
    if (!own.general && !own.fixed)
        own.general = UINT32_MAX;
    if (encoding->type == PERF_TYPE_HARDWARE) {
        own.fixed = (encoding->config == PERF_COUNT_HW_INSTRUCTIONS ? 1U : 0) |
                    (encoding->config == PERF_COUNT_HW_CPU_CYCLES ? 2U : 0) |
                    (encoding->config == PERF_COUNT_HW_REF_CPU_CYCLES ? 4U : 0);
        own.general = encoding->config == PERF_COUNT_HW_REF_CPU_CYCLES ? 0 : own.general;
    }
    return (uint64_t)(own.fixed & counters.fixed) << FIXED_SHIFT | (own.general & counters.general);
}

/* Finds a counter for an event, moving others to make room: Kuhn's augmenting path. */
/* NOLINTNEXTLINE(misc-no-recursion): each level visits another of 64 counters */
static bool seat(const uint64_t *choices, int event, int *holders, uint64_t *visited)
{
    for (int counter = 0; counter < COUNTERS_MAX; counter++) {
        uint64_t bit = UINT64_C(1) << counter;
        if (!(choices[event] & bit) || *visited & bit)
            continue;
        *visited |= bit;
        if (holders[counter] < 0 || seat(choices, holders[counter], holders, visited)) {
            holders[counter] = event;
            return true;
        }
    }
    return false;
}

/* Events share an extra register if they want the same value in it. */
static bool extras_hold(const struct encoding *const *encodings, size_t length, size_t index)
{
    uint32_t extra = encodings[index]->constraint.extra;
    size_t values = 0;
    size_t values_in_first = 0;
    for (size_t i = 0; extra && i < length; i++) {
        bool is_new = encodings[i]->constraint.extra == extra;
        bool is_new_in_first = is_new && !encodings[i]->constraint.two_extras;
        for (size_t j = 0; j < i; j++) {
            bool same = encodings[j]->constraint.extra == extra &&
                        encodings[j]->config1 == encodings[i]->config1;
            is_new &= !same;
            is_new_in_first &= !same || encodings[j]->constraint.two_extras;
        }
        values += is_new;
        values_in_first += is_new_in_first;
    }
    return values <= 2 && values_in_first <= 1;
}

bool constraints_hold(const struct encoding *const *encodings, size_t length,
                      struct constraint counters, bool watchdog)
{
    static const struct encoding cycles = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
    uint64_t choices[COUNTERS_MAX];
    int holders[COUNTERS_MAX];
    if (length + watchdog > COUNTERS_MAX)
        return false;
    for (int counter = 0; counter < COUNTERS_MAX; counter++)
        holders[counter] = -1;
    for (size_t i = 0; i < length + watchdog; i++) {
        uint64_t visited = 0;
        choices[i] = choices_of(i < length ? encodings[i] : &cycles, counters);
        if (!seat(choices, (int)i, holders, &visited) ||
            (i < length && !extras_hold(encodings, length, i)))
            return false;
    }
    return true;
}

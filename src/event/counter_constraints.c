#include "event/counter_constraints.h"

#include <linux/perf_event.h>

enum { COUNTERS_MAX = 64, FIXED_SHIFT = 32 };

/* Returns a mask with the general counters in its low half and the fixed counters above. */
static uint64_t allowed_counters(const struct encoding *encoding, struct constraint counters)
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

/* Finds a counter for an event, moving other events if need be (Kuhn's bipartite matching). */
/* NOLINTNEXTLINE(misc-no-recursion): each level visits another of 64 counters */
static bool assign_counter(const uint64_t *allowed, int event, int *assigned, uint64_t *visited)
{
    for (int counter = 0; counter < COUNTERS_MAX; counter++) {
        uint64_t bit = UINT64_C(1) << counter;
        if (!(allowed[event] & bit) || *visited & bit)
            continue;
        *visited |= bit;
        if (assigned[counter] < 0 ||
            assign_counter(allowed, assigned[counter], assigned, visited)) {
            assigned[counter] = event;
            return true;
        }
    }
    return false;
}

/* An extra register comes at most in a pair. Events with the same config1 can share one. */
static bool extra_regs_suffice(const struct encoding *const *encodings, size_t length, size_t index)
{
    uint32_t extra = encodings[index]->constraint.extra_reg;
    size_t values = 0;
    size_t values_in_first = 0;
    for (size_t i = 0; extra && i < length; i++) {
        bool is_new = encodings[i]->constraint.extra_reg == extra;
        bool is_new_in_first = is_new && !encodings[i]->constraint.has_second_reg;
        for (size_t j = 0; j < i; j++) {
            bool same = encodings[j]->constraint.extra_reg == extra &&
                        encodings[j]->config1 == encodings[i]->config1;
            is_new &= !same;
            is_new_in_first &= !same || encodings[j]->constraint.has_second_reg;
        }
        values += is_new;
        values_in_first += is_new_in_first;
    }
    return values <= 2 && values_in_first <= 1;
}

bool counter_constraints_hold(const struct encoding *const *encodings, size_t length,
                              struct constraint counters, bool watchdog)
{
    static const struct encoding cycles = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
    uint64_t allowed[COUNTERS_MAX];
    int assigned[COUNTERS_MAX];
    if (length + watchdog > COUNTERS_MAX)
        return false;
    for (int counter = 0; counter < COUNTERS_MAX; counter++)
        assigned[counter] = -1;
    for (size_t i = 0; i < length + watchdog; i++) {
        uint64_t visited = 0;
        allowed[i] = allowed_counters(i < length ? encodings[i] : &cycles, counters);
        if (!assign_counter(allowed, (int)i, assigned, &visited) ||
            (i < length && !extra_regs_suffice(encodings, length, i)))
            return false;
    }
    return true;
}

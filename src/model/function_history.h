/*
 * The self share of each function in the newest intervals, computed once. Without this, the
 * sparkline of each row would take its own pass over all samples.
 */
#pragma once

#include "model/profile_query.h"
#include "util/hash_map.h"

enum { FUNCTION_HISTORY_MAX = 60 };

/* All zeros is an empty history. */
struct function_history {
    size_t length;                       /* in intervals */
    double wholes[FUNCTION_HISTORY_MAX]; /* by age: the target's weight, or 0 if unknown */
    struct map weights;                  /* by a function's id: its self weights, by age */
};

/* Only profiles of this event count. With NULL, the newest profile of the target decides. */
void function_history_make(struct function_history *history, const struct ring *ring,
                           const struct target *target, const char *event);

/*
 * Fills in a value for each of the newest `length` intervals, the newest last, and returns their
 * number. If the history is shorter than that, only the end of `values` is filled.
 */
size_t function_history_fill(const struct function_history *history, const struct entity *function,
                             struct value *values, size_t length);

void function_history_free(struct function_history *history);

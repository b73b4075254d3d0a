/* The rows of -g function, which are made from a profile for each query. */
#pragma once

#include "model/profile_query.h"

/* The row of a function has these counts, in place of those of the run's events. */
enum function_count {
    FUNCTION_SELF_WEIGHT, /* first, because the first count orders rows with the same sort key */
    FUNCTION_TOTAL_WEIGHT,
    FUNCTION_SELF_SAMPLES,
    FUNCTION_TOTAL_SAMPLES,
    FUNCTION_PROFILE_WEIGHT, /* of all functions */
    FUNCTION_IN_NANOSECONDS, /* 1 if the weights are times */
    FUNCTION_COUNTS,
};

/* Adds a function's row to rows with FUNCTION_COUNTS counts. Without a profile, it is unknown. */
struct row *function_rows_add(struct rows *rows, struct entity *function,
                              const struct profile *profile, struct function_sums sums);

/* Adds the row of each function that is on a stack of the profile. */
void function_rows_add_all(struct rows *rows, const struct profile *profile);

/* One of a row's two weights, in percent of the profile's. */
struct value function_row_share(const struct count *counts, enum function_count weight);

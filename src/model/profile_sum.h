/* The sum of the profiles of many intervals, in bounded memory. */
#pragma once

#include "data/profile_builder.h"
#include "data/snapshot.h"

/* The memory that a sum may take in the dashboard, and in a summary, an export or a report. */
enum { PROFILE_SUM_DASHBOARD_BYTES = 16 << 20, PROFILE_SUM_BATCH_BYTES = 128 << 20 };

/* Set `max_bytes`, and zero the rest. */
struct profile_sum {
    size_t max_bytes;
    struct profile_builder builder; /* its profile is NULL until an interval has had one */
    bool missed;                    /* some interval had no profile */
    int64_t start;                  /* of the first interval in the sum, since the epoch */
};

/*
 * Adds the profile of an interval, or notes that it has none. A profile of another event or target
 * starts the sum anew. The rows of `totals` tell which tasks have exited.
 */
void profile_sum_add(struct profile_sum *sum, const struct snapshot *snapshot,
                     const struct snapshot *totals);

struct profile_sum profile_sum_copy(const struct profile_sum *sum);
void profile_sum_free(struct profile_sum *sum);

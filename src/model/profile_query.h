/* Selects a target's samples from the history or the totals, and adds them up by function. */
#pragma once

#include "metric/metric.h"
#include "model/target.h"

/* A share that rests on fewer samples than this can be off by a fifth or more. */
enum { FEW_SAMPLES = 25 };

/* The target's samples in one profile, or NULL if the profile does not cover the target. */
struct profile *profile_select(const struct profile *profile, const struct target *target);

/*
 * The target's samples in `length` intervals, from the one of this age backwards. The newest
 * profile that covers the target decides the event. Intervals without a profile of that event add
 * nothing, not even to the duration. Returns NULL if no profile covers the target.
 */
struct profile *profile_select_intervals(const struct ring *ring, size_t age, size_t length,
                                         const struct target *target);

/* The same for the intervals of these ages, of which the first is the newest. */
struct profile *profile_select_ages(const struct ring *ring, const size_t *ages, size_t length,
                                    const struct target *target);

/* Some samples of a profile. */
struct sample_sum {
    uint64_t count;
    uint64_t weight;
};

static inline void sample_sum_add(struct sample_sum *sum, struct sample_sum more)
{
    sum->count += more.count;
    sum->weight += more.weight;
}

struct function_sums {
    struct sample_sum self;  /* the samples in the function itself */
    struct sample_sum total; /* those in it or in what it calls, each counted once */
};

/* Returns an array, to be freed, with the sums of each of the profile's functions. */
struct function_sums *profile_sum_functions(const struct profile *profile);

/* In percent of the profile's weight. It is an estimate if samples are few, or some are missing. */
struct value profile_share(const struct profile *profile, struct sample_sum sum);

/* The share of the weight, in percent, whose stacks are not whole. */
struct value profile_truncated(const struct profile *profile);

/* Whether a snapshot's profile, which must exist, is of about the same time as its counts. */
bool profile_spans(const struct snapshot *snapshot);

/*
 * What the run counted of a profile's event, for a target in one snapshot. It is an exact zero
 * if the snapshot adds nothing to a profile of that target, so the counts of intervals add up.
 */
struct count profile_counted(const struct profile *profile, const struct target *target,
                             const struct run *run, const struct snapshot *snapshot);

/* The profile's weight in percent of `counted`, which is from profile_counted. */
struct value profile_coverage(const struct profile *profile, struct count counted);

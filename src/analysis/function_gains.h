/* Finds the functions that gained and lost between two profiles. doc/recording.md has the method.
 */
#pragma once

#include "analysis/slowdown.h"
#include "analysis/statistics.h"
#include "model/profile_query.h"

/* A function whose self weight changed by more than the sampling noise. */
struct function_change {
    struct entity *function;
    struct value amount[SIDES]; /* its self weight for each second sampled, or for each run */
    struct value share[SIDES];  /* its self weight in percent of the profile's */
    uint64_t samples[SIDES];
    bool gained;
    bool only_share; /* its share changed, but its amount did not clearly do so */
};

/* All zeros is an empty list. */
struct function_gains {
    bool compared;           /* both profiles exist, and sampled the same thing */
    bool in_nanoseconds;     /* the amounts are times */
    char event[NAME_SIZE];   /* that was sampled */
    uint64_t samples[SIDES]; /* of all functions */
    size_t gained;           /* the first items gained, and the others lost */
    size_t length;           /* within both kinds, the largest change comes first */
    struct function_change *items;
};

/* Whether both exist, and have the same event at the same levels. */
bool profiles_are_comparable(const struct profile *before, const struct profile *after);

/* Replaces what `gains` held. Either profile may be NULL. The result does not point into them. */
void function_gains_find(struct function_gains *gains, const struct profile *before,
                         const struct profile *after);

/* The same for profiles of whole runs of a job, whose amounts are weights for each run. */
void function_gains_of_jobs(struct function_gains *gains, const struct profile *before,
                            const struct profile *after, const size_t runs[SIDES]);

/*
 * The target's samples in the good intervals before a slowdown that was found, and in the
 * slowdown's own. A side without profiles is NULL. The caller releases both.
 */
void slowdown_profiles(const struct slowdown *slowdown, const struct target *target,
                       const struct ring *ring, struct profile *profiles[SIDES]);

/* function_gains_find on the two profiles of slowdown_profiles. */
void function_gains_of_slowdown(struct function_gains *gains, const struct slowdown *slowdown,
                                const struct target *target, const struct ring *ring);

void function_gains_free(struct function_gains *gains);

/* Adds up who ran in a target's place, over some intervals, from what the bpf engine measured. */
#pragma once

#include "analysis/slowdown.h"

enum { RUNNERS_MAX = 5 };

/* A smaller share, in percent, is not listed. */
#define RUNNER_SHARE_MIN 1.0

/* All figures are in percent of the target's busy time. All zeros is "not measured". */
struct runner_shares {
    bool measured;
    struct change_of_level own; /* the target's own tasks */
    size_t length;
    struct runner_share {
        struct target target; /* a process, or several of one program */
        struct change_of_level share;
    } runners[RUNNERS_MAX]; /* the largest rise first; without usual figures, the largest share */
};

/* Compares the good points of a SLOWDOWN_TIME with the bad points from its onset to its end. */
void runner_shares_find(struct runner_shares *shares, const struct slowdown *slowdown,
                        const struct target *victim, const struct ring *ring);

/* The sum of the shares that are listed, with the target's own, during the episode. */
double runner_shares_named(const struct runner_shares *shares);
void runner_shares_free(struct runner_shares *shares);

/* Adds up who ran in a target's place, over some intervals, from what the bpf engine measured. */
#pragma once

#include "analysis/slowdown.h"

enum { RUNNERS_MAX = 5 };

/* A smaller share, in percent, is not listed. */
#define RUNNER_SHARE_MIN 1.0

/* All figures are in percent of the target's busy time. All zeros is "not measured". */
struct runner_shares {
    bool measured;
    size_t length;
    struct runner_share {
        struct target target; /* a process, or several of one program */
        struct change_of_level share;
        size_t first_point; /* of the episode, in which it ran in the target's place */
    } runners[RUNNERS_MAX]; /* the largest rise first; without usual figures, the largest share */
};

/* Compares the good points of a slowdown, not of IPC, with the bad points from its onset to its
 * end. */
void runner_shares_find(struct runner_shares *shares, const struct slowdown *slowdown,
                        const struct target *victim, const struct ring *ring);

/* The sum of the shares that are listed, during the episode. */
double runner_shares_named(const struct runner_shares *shares);
void runner_shares_free(struct runner_shares *shares);

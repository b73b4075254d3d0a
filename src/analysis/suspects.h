/* Finds a target's latest slowdown, its cause, and the processes that are behind it. */
#pragma once

#include "analysis/runner_shares.h"
#include "analysis/suspect.h"

enum cause_kind {
    CAUSE_UNKNOWN,
    CAUSE_NEIGHBOUR,
    CAUSE_QUOTA,
    CAUSE_IO,
    CAUSE_INTERRUPTS,
    CAUSE_STEAL,
    CAUSE_CACHE,
};

/* For a neighbour and for the cache, the first suspect is the one to blame. */
struct cause {
    enum cause_kind kind;
    bool measured; /* otherwise it only correlates with the slowdown */

    /* What it took, in percent of the target's busy time. Unknown for the cache. */
    struct change_of_level share;
};

/* The word that scripts know a cause by. */
const char *cause_name(enum cause_kind kind);

/* All zeros is an empty search. */
struct suspect_search {
    struct slowdown slowdown;
    bool ipc_steady;
    struct cause cause;
    size_t length;                         /* 0 unless the evidence is strong */
    struct suspect suspects[SUSPECTS_MAX]; /* the likeliest first */

    /*
     * Who ran in the target's place during a slowdown that is not of IPC. Without a slowdown, these
     * and `slowdown` have the last intervals in which the target was busy as their episode.
     */
    struct runner_shares runners;
};

/* Looks back from the model's newest snapshot. */
void suspect_search_run(struct suspect_search *search, const struct target *victim,
                        const struct model *model);

/* The same with the victim's points, which may be of a later state of the model. Without a
 * slowdown, it does not go on to describe the present. */
void suspect_search_run_on(struct suspect_search *search, const struct target_points *points,
                           const struct target *victim, const struct model *model);
void suspect_search_clear(struct suspect_search *search);

/* The quota to blame, which belongs to a snapshot of the ring that was searched; or NULL. */
const struct quota *suspect_search_quota(const struct suspect_search *search,
                                         const struct target *victim, const struct ring *ring);

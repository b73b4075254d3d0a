/*
 * Finds the processes that got busier when a target slowed down. That is a correlation, not proof.
 */
#pragma once

#include "analysis/slowdown.h"

enum { SUSPECTS_MAX = 3 };

enum cause { CAUSE_CPU, CAUSE_MISSES, CAUSES };

struct suspect {
    struct target target; /* a process, or all processes of one name */
    enum cause cause;
    double correlation;

    /*
     * The suspect's CPU in percent, or its misses per second: in good intervals, and in bad ones.
     */
    struct value usual;
    struct value during;
};

/* The name of the column that `usual` and `during` are values of. */
static inline const char *suspect_column(const struct suspect *suspect)
{
    return suspect->cause == CAUSE_MISSES ? "cache_misses_per_sec" : "cpu_percent";
}

/* All zeros is an empty search. */
struct suspect_search {
    struct slowdown slowdown; /* of the victim's IPC if that fell, or else of its wait */
    bool ipc_steady;
    size_t length;                         /* 0 unless the evidence is strong */
    struct suspect suspects[SUSPECTS_MAX]; /* the likeliest first */
};

/* Looks back from the model's newest snapshot. */
void suspect_search_run(struct suspect_search *search, const struct target *victim,
                        const struct model *model);
void suspect_search_clear(struct suspect_search *search);

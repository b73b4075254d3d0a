/* Who else got busier when a target slowed down. That is a correlation, and no proof. */
#pragma once

#include "analysis/slowdown.h"

enum { SUSPECTS_MAX = 3 };

enum cause { CAUSE_CPU, CAUSE_MISSES, CAUSES };

struct suspect {
    struct target target; /* a process, or all those of one name */
    enum cause cause;
    double correlation;

    /* Its CPU in percent, or its misses each second: in the good intervals, and in the bad. */
    struct value usual;
    struct value during;
};

/* The name of the column that those two are values of. */
static inline const char *suspect_column(const struct suspect *suspect)
{
    return suspect->cause == CAUSE_MISSES ? "cache_misses_per_sec" : "cpu_percent";
}

/* All zeros is an empty one. */
struct suspect_search {
    struct slowdown slowdown; /* of its IPC if that fell, or else of its wait */
    bool ipc_steady;
    size_t length;                         /* 0 unless the evidence is strong */
    struct suspect suspects[SUSPECTS_MAX]; /* the likeliest first */
};

/* Looks back from the model's newest snapshot. Returns false without memory. */
bool suspect_search_run(struct suspect_search *search, const struct target *victim,
                        const struct model *model);
void suspect_search_clear(struct suspect_search *search);

/* A process, or a group of them, that may have slowed a target down. */
#pragma once

#include "analysis/slowdown.h"

enum { SUSPECTS_MAX = 3 };

/* What a suspect does that can harm others. */
enum activity_kind { ACTIVITY_CPU, ACTIVITY_MISSES, ACTIVITY_KINDS };

struct suspect {
    struct target target;
    enum activity_kind kind;
    struct change_of_level activity; /* its CPU in percent, or its misses per second */
    double correlation;              /* of its activity with the slowdown */

    bool measured;               /* it was seen to run while the victim waited */
    struct change_of_level took; /* if so, for how long, in percent of the victim's busy time */
};

/* The name of the column that `activity` has values of. */
static inline const char *suspect_column(const struct suspect *suspect)
{
    return suspect->kind == ACTIVITY_MISSES ? "cache_misses_per_sec" : "cpu_percent";
}

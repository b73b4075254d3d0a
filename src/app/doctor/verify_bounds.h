/* What each shipped column must show for a load, on every Intel, AMD and Neoverse core. */
#pragma once

#include "doctor/loads.h"

enum { BOUNDS_PER_COLUMN_MAX = 8 };

struct bound {
    const char *columns; /* an event's column is judged per 1,000 instructions of the load */
    const char *cache;   /* unless NULL, it holds only where cache_misses counts this cache */
    enum load_id load;
    double min;
    double max;
    const char *reason;
};

/* Writes the bounds of a column, and returns how many. `cache` is the one of cache_misses. */
size_t verify_bounds_find(const char *column, const char *cache,
                          const struct bound *bounds[BOUNDS_PER_COLUMN_MAX]);

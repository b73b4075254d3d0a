/* Parses a point in time as users type it: "04:00", "2026-12-25 04:00:01", "+30s" or "-5m". */
#pragma once

#include <stdint.h>
#include <time.h>

#include "util/error.h"

enum time_spec_kind {
    TIME_SPEC_UNSET,
    TIME_SPEC_AFTER,
    TIME_SPEC_BEFORE,
    TIME_SPEC_TIME_OF_DAY,
    TIME_SPEC_DATE
};

/* A zeroed structure means that no time was given. */
struct time_spec {
    enum time_spec_kind kind;
    int64_t offset;    /* how long after or before; for a date or time, the time into the day */
    int64_t precision; /* how long a date or time lasts: "04:00:01" is that whole second */
    struct tm day;
    bool zoned;
    int64_t zone; /* east of UTC */
};

bool time_spec_parse(struct time_spec *spec, const char *text, struct error *error);

/*
 * Converts a date or a time of day to a timestamp. A time of day is placed between `start` and
 * `end`, as close to `near` as possible. If it is not in that range, it falls on the day of `near`.
 */
int64_t time_spec_resolve(const struct time_spec *spec, int64_t start, int64_t end, int64_t near);

/* A moment as users type it: "04:00", "2026-12-25 04:00:01", "+30s" or "-5m". */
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

/* All zeros is none. */
struct time_spec {
    enum time_spec_kind kind;
    int64_t offset;    /* how long after or before; or for the others, into the day */
    int64_t precision; /* of those others: "04:00:01" is all of that second */
    struct tm day;
    bool zoned;
    int64_t zone; /* east of UTC */
};

bool time_spec_parse(struct time_spec *when, const char *text, struct error *error);

/*
 * The time of one that is no offset. A time of day is the one between `start` and `end` that is
 * nearest to `near`; or if there is none, that on the day of `near`.
 */
int64_t time_spec_resolve(const struct time_spec *when, int64_t start, int64_t end, int64_t near);

/* A moment as users type it: "04:00", "2026-12-25 04:00:01", "+30s" or "-5m". */
#pragma once

#include <stdint.h>
#include <time.h>

#include "util/error.h"

enum when_kind { WHEN_UNSET, WHEN_AFTER, WHEN_BEFORE, WHEN_TIME_OF_DAY, WHEN_DATE };

/* All zeros is none. */
struct when {
    enum when_kind kind;
    int64_t offset;    /* how long after or before; or for the others, into the day */
    int64_t precision; /* of those others: "04:00:01" is all of that second */
    struct tm day;
    bool zoned;
    int64_t zone; /* east of UTC */
};

bool when_parse(struct when *when, const char *text, struct error *error);

/*
 * The time of one that is no offset. A time of day is the one between `start` and `end` that is
 * nearest to `near`; or if there is none, that on the day of `near`.
 */
int64_t when_resolve(const struct when *when, int64_t start, int64_t end, int64_t near);

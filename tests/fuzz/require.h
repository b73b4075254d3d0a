/* The assertion of the fuzz targets, which works without cmocka. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) check_or_abort(condition, #condition)

static inline void check_or_abort(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "this does not hold: %s\n", condition);
    abort();
}

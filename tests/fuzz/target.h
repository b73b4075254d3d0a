/* What all fuzz targets share: their input, and an assertion that works without cmocka. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* The bytes end in a zero, which `length` leaves out. */
struct input {
    const char *bytes;
    size_t length;
};

#define REQUIRE(condition) check_or_abort(condition, #condition)

static inline void check_or_abort(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "this does not hold: %s\n", condition);
    abort();
}

/* The language of formulas. doc/configuration.md describes it. */
#pragma once

#include "event/event_set.h"
#include "metric/metric.h"

/* Of brackets, signs and formulas within formulas. */
enum { FORMULA_DEPTH_MAX = 32 };

struct formula {
    const char *name;
    const char *text;
    const char *place; /* "FILE:LINE", for messages */
    double most;       /* a result above this is implausible; 0 for no limit */
};

/* The formulas that one may refer to. `at` gives each in turn, and is false past the last. */
struct formulas {
    bool (*at)(const void *context, size_t index, struct formula *formula);
    const void *context;
};

/* Adds the events that it needs to the set, and bonds them. */
bool formula_compile(const struct formula *formula, const struct formulas *others,
                     struct event_set *events, struct metric *metric, struct error *error);

/* Compiles the text of a formula into a metric. doc/configuration.md describes the language. */
#pragma once

#include "event/event_set.h"
#include "metric/metric.h"

/* The deepest nesting of brackets, signs and formulas within formulas. */
enum { FORMULA_DEPTH_MAX = 32 };

struct formula {
    const char *name;
    const char *text;
    const char *place;        /* "FILE:LINE", for messages */
    double implausible_above; /* a result above this is implausible; 0 for no limit */
};

/* The formulas that a formula may use. `at` gives each in turn, and returns false past the last. */
struct formulas {
    bool (*at)(const void *context, size_t index, struct formula *formula);
    const void *context;
};

/* Also adds the formula's events to `events`, as a weak group. */
bool formula_compile(const struct formula *formula, const struct formulas *others,
                     struct event_set *events, struct metric *metric, struct error *error);

/* Compiles the text of a formula into a metric. doc/configuration.md describes the language. */
#pragma once

#include "metric/metric.h"
#include "util/error.h"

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

/* The counts that a formula may use. `find` gives the index that a count has in metric_evaluate. */
struct formula_inputs {
    enum lookup (*find)(void *context, const char *name, size_t *index, struct error *error);
    void (*offer_names)(void *context, struct nearest *nearest);
    void *context;
};

/* If `metric` is not empty, the result is the sum of what it had and the formula. */
bool formula_compile(const struct formula *formula, const struct formulas *others,
                     const struct formula_inputs *inputs, struct metric *metric,
                     struct error *error);

/* For each event, the share of the CPU time for which it was counted exactly, in part, or not. */
#pragma once

#include "data/snapshot.h"

enum coverage_class {
    COVERAGE_EXACT,
    COVERAGE_SCALED,
    COVERAGE_PARTIAL,
    COVERAGE_UNKNOWN,
    COVERAGE_IMPLAUSIBLE,
    COVERAGE_CLASSES
};

/* For each event and class, the CPU time of the processes whose count was of that class. */
struct coverage {
    double time[EVENTS_MAX][COVERAGE_CLASSES];
};

const char *coverage_class_name(enum coverage_class class);
void coverage_add(struct coverage *coverage, const struct snapshot *snapshot);

/* Returns a share from 0 to 1, or -1 if nothing ran. */
double coverage_share(const struct coverage *coverage, size_t event, enum coverage_class class);

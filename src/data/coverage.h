/* How much of the work was counted how well. */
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

/* For each event, the CPU time of the processes whose count of it was worth that. */
struct coverage {
    double time[EVENTS_MAX][COVERAGE_CLASSES];
};

const char *coverage_class_name(enum coverage_class worth);
void coverage_add(struct coverage *coverage_by_event, const struct snapshot *snapshot);

/* From 0 to 1, or -1 if nothing ran. */
double coverage_share(const struct coverage *coverage_by_event, size_t event,
                      enum coverage_class worth);

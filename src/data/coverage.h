/* How much of the work was counted how well. */
#pragma once

#include "data/snapshot.h"

enum worth { WORTH_EXACT, WORTH_SCALED, WORTH_PARTIAL, WORTH_UNKNOWN, WORTH_IMPLAUSIBLE, WORTHS };

/* For each event, the CPU time of the processes whose count of it was worth that. */
struct worths {
    double time[EVENTS_MAX][WORTHS];
};

const char *worth_name(enum worth worth);
void worths_add(struct worths *worths, const struct sample *sample);

/* From 0 to 1, or -1 if nothing ran. */
double worths_share(const struct worths *worths, size_t event, enum worth worth);

/* A limit of --fail-above, and whether a change passes it. */
#pragma once

#include "analysis/statistics.h"
#include "event/event_set.h"

enum { GATES_MAX = 16 };

/* A gate can name these, or an event. */
#define MEASURE_WALL_TIME "wall_time"
#define MEASURE_CPU_TIME "cpu_time"
#define MEASURE_PEAK_RSS "peak_rss"

struct gate {
    char measure[NAME_SIZE]; /* as typed */
    double percent;
};

struct gates {
    size_t length;
    struct gate items[GATES_MAX];
};

/* Adds a list of MEASURE=PERCENT. The names are not checked. */
bool gates_parse(struct gates *gates, const char *list, struct error *error);

/* For a gate that names none of the three measures above. Adds its event to the set. */
bool gate_find_event(const struct gate *gate, struct event_set *events, size_t *index,
                     struct error *error);

/* In order of severity. An undecided change may lie on either side of the limit. */
enum gate_verdict { GATE_PASSED, GATE_UNDECIDED, GATE_UNKNOWN, GATE_FAILED };

/* A gate fails only if the whole confidence interval of a rise is above its limit. */
enum gate_verdict gate_judge(const struct gate *gate, const struct difference *difference);

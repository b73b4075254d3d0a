/* The counters that Prometheus scrapes: counts since the start, for a bounded number of groups. */
#pragma once

#include "data/coverage.h"
#include "model/query.h"
#include "util/array.h"

enum { CUMULATIVE_GROUPS_DEFAULT = 1000, CUMULATIVE_GROUPS_MAX = 100000, LABEL_BYTES_MAX = 512 };

/* The time for which a group waited for a CPU on which another group ran. */
struct cumulative_runner {
    uint64_t time;
    int64_t last_active;
    char label[]; /* as a group's, or "[self]" */
};

struct cumulative_group {
    const char *label; /* UTF-8, with no control but the line feed */
    uint64_t key;
    int64_t last_active;     /* the elapsed time at which it last had a row */
    struct event_mask known; /* the events that have had a value */
    struct list runners;
    struct {
        uint64_t count;
        uint64_t uncounted; /* the CPU time during which this event was not counted in full */
    } events[];
};

/* Set the first two fields, and zero the rest. */
struct cumulative_counts {
    size_t events;
    size_t limit; /* the most named groups; "[other]" and "[unattributed]" come on top */

    struct list groups;
    struct map by_key;
    size_t named_groups;
    size_t named_runners; /* of all groups, and also within `limit` */

    struct cpu_ticks machine;        /* of all CPUs */
    uint64_t interrupts[EVENTS_MAX]; /* their work on idle CPUs */
    struct event_mask interrupts_known;
    bool measures_contention;

    int64_t elapsed;
    uint64_t intervals;
    uint64_t incomplete[EVENTS_MAX]; /* intervals whose total lacks some of the work */
    int64_t own_time;
    struct losses lost;
    struct coverage coverage;
    struct coverage latest; /* of the last interval */
};

/* The result must have all rows of one interval, the busiest first. */
void cumulative_counts_add(struct cumulative_counts *cumulative, const struct result *result);
void cumulative_counts_free(struct cumulative_counts *cumulative);

/* Reads Intel's event files (github.com/intel/perfmon), for CPUs newer than libpfm4 and PAPI. */
#pragma once

#include "event/event.h"

enum { PERFMON_BYTES_MAX = 16 << 20 };

struct perfmon_event {
    char *name;
    char *help;
    uint64_t config;
    uint64_t config1;
    struct constraint constraint;
    bool uncore;
};

/* The events of one file. A zeroed structure is valid, and has no events. */
struct perfmon {
    size_t length;
    struct perfmon_event *events;
    struct constraint counters; /* every counter that any of the events names */
};

/*
 * Reads a JSON array of events, or an object with such an array under "Events". Without `smt`, a
 * core has more counters. Call perfmon_free after a failure too.
 */
bool perfmon_load(struct perfmon *file, const char *path, bool smt, struct error *error);
void perfmon_free(struct perfmon *file);

/* Finds an event by its name, in which `:` may stand for `.`. Returns false if there is none. */
bool perfmon_resolve(const struct perfmon *file, const char *name, struct event *event);
void perfmon_list(const struct perfmon *file, const struct lister *lister);

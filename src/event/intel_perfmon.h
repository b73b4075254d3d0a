/* Intel's event files, from github.com/intel/perfmon, for CPUs newer than the libraries. */
#pragma once

#include "event/encoding.h"
#include "util/error.h"

enum { PERFMON_BYTES_MAX = 16 << 20 };

struct perfmon_event {
    char *name;
    char *help;
    uint64_t config;
    uint64_t config1;
    struct constraint constraint;
    bool uncore;
};

/* All zeros is no file. */
struct perfmon {
    size_t length;
    struct perfmon_event *events;
    struct constraint counters; /* all that its events name */
};

/*
 * Reads either shape: an array of events, or an object with "Events". Without `smt`, a core has
 * more counters. Free it after a failure too.
 */
bool perfmon_load(struct perfmon *file, const char *path, bool smt, struct error *error);
void perfmon_free(struct perfmon *file);

/* By its name, in which `:` may stand for `.`. Returns false if the file has no such event. */
bool perfmon_resolve(const struct perfmon *file, const char *name, struct event *event);
void perfmon_list(const struct perfmon *file, const struct lister *lister);

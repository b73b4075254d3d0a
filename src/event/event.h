/*
 * An event as the user names it, with the counters that give its value. The sources of event names
 * (generic events, libpfm4, PAPI, sysfs, tracefs and Intel's files) all fill in this type.
 */
#pragma once

#include "data/run_info.h"
#include "data/task_usage.h"
#include "event/encoding.h"
#include "metric/metric.h"
#include "util/error.h"
#include "util/text.h"

enum { TERMS_MAX = 8 };

/* One of an event's counters. Without a formula, the event is their weighted sum. */
struct term {
    struct encoding encoding;
    int weight;
};

struct event {
    char name[NAME_SIZE]; /* normalized */
    char spec[SPEC_SIZE]; /* what is counted: the name as typed, or the EVENT of NAME=EVENT */
    bool bound;           /* the name stands for a different event, which is `spec` */
    char help[160];
    char why_unsupported[160]; /* why it cannot be counted, if that is known without opening it */
    char why_refused[80];      /* why it cannot be counted, if only opening it showed that */
    bool countable;            /* it can be counted */
    enum usage_field usage;    /* the field of /proc that has the same number */
    size_t term_count;         /* 0 if no counter gives it */
    struct term terms[TERMS_MAX];
    struct metric formula; /* over the terms, for an event of the table of CPUs; or empty */
    bool partial;          /* one of the CPU's kinds of core cannot count it */
    bool is_tracepoint;    /* tracefs lists it, or cannot be read and so may have it */
    char cache[8];         /* the cache level of a generic cache event, or empty */
};

static inline bool event_is_time(const struct event *event)
{
    return usage_is_time(event->usage);
}

/* Whether the event is just what one counter reads. */
static inline bool event_is_counter(const struct event *event)
{
    return event->term_count == 1 && event->formula.length == 0;
}

/* Makes `event` an event of a single counter, and returns that counter's encoding to fill in. */
static inline struct encoding *event_use_one_counter(struct event *event)
{
    event->term_count = 1;
    event->terms[0] = (struct term){.weight = 1};
    return &event->terms[0].encoding;
}

/* A reason can end in this, a fix, and a closing bracket. */
#define REASON_FIX " (fix: "

#define REASON_UNCORE "it counts for a whole package, not for a task"

static inline void event_mark_unsupported(struct event *event, const char *why)
{
    text_copy(event->why_unsupported, sizeof event->why_unsupported, why);
}

/* Sets a usage error, and evaluates to LOOKUP_WRONG. */
#define lookup_invalid(error, ...) (error_set(error, ERROR_USAGE, __VA_ARGS__), LOOKUP_WRONG)

/* A callback that receives each name of a source, in a spelling that -e accepts. */
struct lister {
    void (*take)(void *context, const char *name, const char *source, const char *help);
    void *context;
};

/* A lister's callback that offers each name to a struct nearest, for "did you mean". */
static inline void lister_offer_nearest(void *nearest, const char *name, const char *source,
                                        const char *help)
{
    (void)source;
    (void)help;
    nearest_offer(nearest, name);
}

/* What the kernel is asked to count. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "data/run_info.h"
#include "data/task_usage.h"
#include "util/text.h"

enum { TERMS_MAX = 6, SPEC_SIZE = 192 };

/* Flags. With neither, an event counts at all the levels that are allowed. */
enum level { LEVEL_USER = 1, LEVEL_KERNEL = 2 };

/* The counters that can take an event, as its event file says. All zeros is any general one. */
struct constraint {
    uint32_t general; /* a bit for each */
    uint32_t fixed;
    uint32_t extra; /* the address of the extra register that it needs, or of the first of two */
    bool two_extras;
};

/* One counter, in the terms of perf_event_open. */
struct encoding {
    uint32_t type;
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    bool hardware; /* it takes one of a core's counters */
    unsigned levels;
    uint32_t only_pmu; /* on a hybrid CPU, the type of the one kind of core that has it; else 0 */
    struct constraint constraint;
    char native[SPEC_SIZE]; /* for people */
    bool for_papi;          /* PAPI knows it by that name too */
};

/* An event is a weighted sum of counters. Only PAPI's derived presets have more than one. */
struct term {
    struct encoding encoding;
    int weight;
};

struct event {
    char name[NAME_SIZE]; /* normalized */
    char spec[SPEC_SIZE]; /* what feeds it: the name as typed, or the EVENT of a binding */
    bool bound;
    char help[160];
    char obstacle[160];     /* why it cannot be counted here, if that is known without trying */
    bool opens;             /* it can be counted */
    enum usage_field usage; /* where /proc has the same number */
    size_t term_count;      /* 0 if no counter gives it */
    struct term terms[TERMS_MAX];
};

/* A code of the core's own, under the raw type or under that of its PMU. */
static inline bool encoding_is_raw(const struct encoding *encoding)
{
    enum { TYPE_RAW = 4 }; /* libpfm4's header and the kernel's cannot both be included */
    return encoding->hardware && encoding->type >= TYPE_RAW;
}

static inline bool encoding_equal(const struct encoding *a, const struct encoding *b)
{
    return (a->type == b->type || (encoding_is_raw(a) && encoding_is_raw(b))) &&
           a->config == b->config && a->config1 == b->config1 && a->config2 == b->config2 &&
           a->levels == b->levels && a->only_pmu == b->only_pmu;
}

static inline bool event_is_time(const struct event *event)
{
    return event->usage == USAGE_CPU_TIME || event->usage == USAGE_WAIT_TIME;
}

/* Makes it an event of one counter, and gives that one's encoding to fill in. */
static inline struct encoding *event_single(struct event *event)
{
    event->term_count = 1;
    event->terms[0] = (struct term){.weight = 1};
    return &event->terms[0].encoding;
}

#define OBSTACLE_UNCORE "it counts for a whole package, not for a task"

static inline void event_obstruct(struct event *event, const char *why)
{
    text_copy(event->obstacle, sizeof event->obstacle, why);
}

/* How a source of names answers. */
enum lookup {
    LOOKUP_UNKNOWN, /* the name is not one of its own */
    LOOKUP_FOUND,
    LOOKUP_WRONG, /* it is, but something else about it is not: the error says what */
};

/* Gets each name of a source in turn, in a spelling that -e takes. */
struct lister {
    void (*take)(void *context, const char *name, const char *source, const char *help);
    void *context;
};

/* A `take` whose context is a struct nearest. */
static inline void lister_offer(void *nearest, const char *name, const char *source,
                                const char *help)
{
    (void)source;
    (void)help;
    nearest_offer(nearest, name);
}

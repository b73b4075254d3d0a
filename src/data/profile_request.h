/* What the user wants to have sampled. */
#pragma once

#include "data/grouping.h"

enum { FREQUENCY_DEFAULT = 99, FREQUENCY_MAX = 10000 };

/* In place of an event's index: cycles, or CPU time where cycles cannot be sampled. */
#define PROFILE_EVENT_DEFAULT SIZE_MAX

/* A row of the dashboard, as plain numbers. All zeros stands for all that the run counts. */
struct profile_target {
    uint64_t key; /* the PID of a process, the TID of a thread, or the id of a group */
    enum grouping grouping;
    bool subtree; /* a process together with its descendants */
};

/* All zeros asks for nothing. */
struct profile_request {
    unsigned frequency; /* samples in a second, on each busy CPU */
    size_t event;       /* its index among the run's events */
    struct profile_target target;
};

/* The target for the entity of a row in `grouping`. */
struct profile_target profile_target_of(const struct entity *entity, enum grouping grouping,
                                        bool subtree);

bool profile_target_equal(const struct profile_target *a, const struct profile_target *b);

/* Whether a process or a thread belongs to the target. */
bool profile_target_has(const struct profile_target *target, const struct entity *task);

bool profile_request_equal(const struct profile_request *a, const struct profile_request *b);

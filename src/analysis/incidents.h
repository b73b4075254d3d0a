/* Joins the slowdowns that happened at the same time. doc/reports.md has the rules. */
#pragma once

#include "analysis/slowdown_list.h"
#include "store/reader.h"

struct incident {
    struct period period;
    bool ongoing;          /* at the end of the recording */
    double lost;           /* the sum over its slowdowns */
    struct list slowdowns; /* each is a struct slowdown_entry; the worst comes first */

    /* The slowdown whose cause stands for the incident. */
    const struct slowdown_entry *explained;
};

/* All zeros is an empty list. The worst comes first. */
struct incidents {
    size_t length;
    struct incident *items;
};

/* The incidents point into the slowdowns. */
struct incidents incidents_find(const struct slowdown_list *slowdowns);

/* Whether this is the first of the incident's slowdowns that has its victim. */
bool incident_has_new_victim(const struct incident *incident, size_t index);

/* Whether two slowdowns have the same kind of cause, and the same program or quota behind it. */
bool slowdowns_share_cause(const struct slowdown_entry *a, const struct slowdown_entry *b);

void incidents_free(struct incidents *incidents);

/* From a name to a column: one of the table's own, a formula, or an event. */
#pragma once

#include "config/config.h"
#include "event/event_set.h"
#include "view/column.h"

#define COLUMN_SEPARATORS ", \t\n"

/* An event's column has its name, with this ending. */
#define RATE_ENDING "_per_sec"

/* The columns that it gives point into both. */
struct column_registry {
    const struct config *config;
    struct event_set *events;
};

/* Lets a resolver know the configuration's events. */
void registry_define_events(struct resolver *resolver, const struct config *config);

/* Looks up a column, with or without the ending of its name, and adds the events that it needs. */
bool registry_find(const struct column_registry *registry, const char *name, struct column *column,
                   struct error *error);

void registry_event_column(const struct column_registry *registry, size_t index,
                           struct column *column);

/* Checks the events' names, and all in the user's files, used or not. It adds no events. */
bool config_check(const struct column_registry *registry, struct error *error);

/* NULL, with an error, if there is no such screen. */
const struct section *registry_screen(const struct column_registry *registry, const char *name,
                                      struct error *error);

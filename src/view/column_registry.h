/* Finds a column by its name, among the built-in columns, the formulas and the events. */
#pragma once

#include "config/config.h"
#include "event/event_set.h"
#include "view/column.h"

/* An event's column is named after the event, with this suffix. */
#define RATE_SUFFIX "_per_sec"

/* The columns that a registry returns point into `config` and `events`. */
struct column_registry {
    const struct config *config;
    struct event_set *events;
};

/* Makes the events that the configuration defines known to a resolver. */
void registry_define_events(struct resolver *resolver, const struct config *config);

/* Finds a column and adds its events to the registry. `name` may omit _per_sec or _percent. */
bool registry_find(const struct column_registry *registry, const char *name, struct column *column,
                   struct error *error);

/* The column for the rate of one of the registry's events. */
void registry_event_column(const struct column_registry *registry, size_t index,
                           struct column *column);

/* Checks the names of the -e events, and every definition in the user's files. Adds no events. */
bool config_check(const struct column_registry *registry, struct error *error);

/* Checks the names in a list as for --columns. Adds no events. */
bool config_check_columns(const struct column_registry *registry, const char *list,
                          struct error *error);

/* Returns a screen's section of the configuration, or NULL with an error if there is none. */
const struct section *registry_screen(const struct column_registry *registry, const char *name,
                                      struct error *error);

/* The built-in column of this name. Returns NULL if there is none, or if the user's own hides it.
 */
const struct column *registry_builtin(const struct column_registry *registry, const char *name);

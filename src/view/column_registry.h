/* From a name to a column: one of the table's own, a formula, or an event. */
#pragma once

#include "config/config.h"
#include "event/event_set.h"
#include "view/column.h"

#define COLUMN_SEPARATORS ", \t\n"

/* An event's column has its name, with this ending. */
#define RATE_ENDING "_per_sec"

/* The columns that it gives point into both. */
struct glossary {
    const struct config *config;
    struct event_set *events;
};

/* Lets a resolver know the configuration's events. */
void glossary_teach(struct resolver *resolver, const struct config *config);

/* Looks up a column, with or without the ending of its name, and adds the events that it needs. */
bool glossary_find(const struct glossary *glossary, const char *name, struct column *column,
                   struct error *error);

void glossary_event_column(const struct glossary *glossary, size_t index, struct column *column);

/* Checks the events' names, and all in the user's files, used or not. It adds no events. */
bool glossary_check(const struct glossary *glossary, struct error *error);

/* NULL, with an error, if there is no such screen. */
const struct section *glossary_screen(const struct glossary *glossary, const char *name,
                                      struct error *error);

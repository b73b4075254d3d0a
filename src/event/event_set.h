/* The events of a run. */
#pragma once

#include "event/resolve.h"

enum { EVENT_GROUPS_MAX = 128 };

/* An event keeps its index, in the run and in every snapshot. */
struct event_set {
    const struct resolver *resolver;
    size_t length;
    struct event events[EVENTS_MAX];

    /* Sets of events that a formula compares, and that should be counted at the same time. */
    size_t bond_count;
    struct event_mask bonds[EVENT_GROUPS_MAX];
};

/* A set with only task_clock. */
void event_set_init(struct event_set *set, const struct resolver *resolver);

/* The index of an event, by its name or the spelling that it was named after; or -1. */
int event_set_find(const struct event_set *set, const char *name);

/* Finds an event, or adds it under its own name. */
enum lookup event_set_require(struct event_set *set, const char *name, size_t *index,
                              struct error *error);

/* Adds a list of EVENT and NAME=EVENT, as given to -e. */
bool event_set_parse(struct event_set *set, const char *list, struct error *error);

void event_set_count_together(struct event_set *set, struct event_mask events);

/* Takes out the events from this index on, and their bonds. */
void event_set_truncate(struct event_set *set, size_t length);

/* Whether each of these events can be counted. */
bool event_set_opens(const struct event_set *set, struct event_mask events);

/* As text_next_item, but a separator between slashes, as in cpu/a=1,b=2/, ends no item. */
size_t event_next_item(const char **list, const char *separators, char *item, size_t size);

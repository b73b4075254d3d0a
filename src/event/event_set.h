/* The set of events that a run counts: those of -e, and those that the columns need. */
#pragma once

#include "event/resolve.h"
#include "metric/formula_parser.h"

enum { GROUPS_MAX = 32, WEAK_GROUPS_MAX = 128 };

/* An event keeps its index, in the run and in every snapshot. */
struct event_set {
    const struct resolver *resolver;
    size_t length;
    struct event events[EVENTS_MAX];

    /* The groups of -e, in braces. The hardware events of each must share a perf group. */
    size_t group_count;
    struct event_mask groups[GROUPS_MAX];

    /* As in perf, a weak group has events that share a group if they fit: a formula's inputs. */
    size_t weak_group_count;
    struct event_mask weak_groups[WEAK_GROUPS_MAX];
};

/* Makes a set that has only task_clock. */
void event_set_init(struct event_set *set, const struct resolver *resolver);

/* Returns the index of an event, given its name or the spelling that it is named after, or -1. */
int event_set_find(const struct event_set *set, const char *name);

/* Finds an event, or adds it under its own name. */
enum lookup event_set_require(struct event_set *set, const char *name, size_t *index,
                              struct error *error);

/* Adds a list of EVENT, NAME=EVENT and {LIST}:MODIFIERS, as given to -e. */
bool event_set_parse(struct event_set *set, const char *list, struct error *error);

/* Adds one event that is spelled as for -e, unless the set has it, and gives its index. */
bool event_set_add(struct event_set *set, const char *spec, size_t *index, struct error *error);

void event_set_add_weak_group(struct event_set *set, struct event_mask events);

/* Offers the names of the set's events, and of all that could be added. `context` is the set. */
void event_set_offer_names(void *context, struct nearest *nearest);

/* Compiles a formula over events, and adds those events to the set as a weak group. */
bool event_set_compile(struct event_set *set, const struct formula *formula,
                       const struct formulas *others, struct metric *metric, struct error *error);

/* Removes the events from index `length` on, and the weak groups that have any of them. */
void event_set_truncate(struct event_set *set, size_t length);

/* Whether each of these events can be counted. */
bool event_set_can_count(const struct event_set *set, struct event_mask events);

bool event_set_has_tracepoint(const struct event_set *set);

/* Like text_next_item, but ignores separators between slashes or braces, as in cpu/a=1,b=2/. */
size_t event_next_item(const char **list, const char *separators, char *item, size_t size);

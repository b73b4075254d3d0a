/* Which counters a run opens on a task, and which of them share a group. */
#pragma once

#include "event/event_set.h"

enum { SLOTS_MAX = 64 };

/*
 * One counter. Events with the same encoding share a slot.
 *
 * Where the inputs of several ratios do not fit one group, the one that they have in common is
 * counted in each, and ties those groups together: see plan_fold.
 */
struct slot {
    struct encoding encoding;
    size_t group;
    size_t original; /* its own index, or that of the slot in an earlier group that it repeats */
};

struct plan_event {
    size_t term_count; /* 0 if the plan does not count it */
    struct {
        size_t slot;
        int weight;
    } terms[TERMS_MAX];
};

/*
 * The slots of a group are next to each other, and the kernel counts them over the same time.
 * Hardware groups come first. Software events have the last group, so they are never multiplexed.
 */
struct plan {
    size_t slot_count;
    struct slot slots[SLOTS_MAX];
    size_t hardware_slots;
    size_t hardware_groups;
    size_t event_count;
    struct plan_event events[EVENTS_MAX];
};

struct planner {
    /* Whether the PMU can count all of these at once. */
    bool (*fits)(const struct encoding *const *encodings, size_t length, const void *context);
    const void *context;
    bool no_copies; /* the engine cannot keep groups apart, so copies would only take counters */
};

/* Plans the events that have a bit in `wanted`. */
bool plan_make(struct plan *plan, const struct event_set *set, struct event_mask wanted,
               const struct planner *planner, struct error *error);

/* The number of slots in the group that begins at slot `first`. */
size_t plan_group_length(const struct plan *plan, size_t first);

static inline bool plan_counts(const struct plan *plan, size_t event)
{
    return plan->events[event].term_count > 0;
}

/*
 * Turns a count for each slot into a count for each event; not_attached where the plan has none.
 * A group with a copy is scaled so that the copy equals its original. So a ratio to that event is
 * the one that was measured within the group.
 */
void plan_fold(const struct plan *plan, const struct count *slots, struct count *events);

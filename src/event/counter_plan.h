/* Plans which counters to open on each task, and packs them into perf event groups. */
#pragma once

#include "event/event_set.h"

enum { SLOTS_MAX = 64 };

/*
 * One counter. Events with the same encoding share a slot.
 *
 * When the inputs of several ratios do not fit one group, their common input is duplicated in each
 * group, and plan_fold uses the duplicates to bring the groups to the same scale.
 */
struct slot {
    struct encoding encoding;
    size_t group;
    size_t original; /* the index of the slot that this one duplicates, or else its own */
};

struct plan_event {
    size_t term_count; /* 0 if the plan does not count the event */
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
    const struct metric *formulas[EVENTS_MAX]; /* over an event's terms; NULL for a weighted sum */
    struct event_mask partial;                 /* the events that one kind of core cannot count */
};

struct planner {
    /* Whether the PMU can count all of these at once. */
    bool (*fits)(const struct encoding *const *encodings, size_t length, const void *context);
    const void *context;
    bool no_duplicates; /* the engine cannot keep groups apart, so duplicates are of no use */
};

/* Plans the counters for the events of `set` that are in `wanted`. */
bool plan_make(struct plan *plan, const struct event_set *set, struct event_mask wanted,
               const struct planner *planner, struct error *error);

/* The number of slots in the group that begins at slot `first`. */
size_t plan_group_length(const struct plan *plan, size_t first);

static inline bool plan_counts(const struct plan *plan, size_t event)
{
    return plan->events[event].term_count > 0;
}

/*
 * Turns the counts of the slots into the counts of the events. An event outside the plan becomes
 * not_attached. A group with a duplicate is scaled so that the duplicate equals its original. A
 * ratio to that event is then the ratio that was measured within the group.
 */
void plan_fold(const struct plan *plan, const struct count *slots, struct count *events);

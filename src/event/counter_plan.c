#include "event/counter_plan.h"

#include <string.h>

#include "event/generic_events.h"

#define BIT(index) (UINT64_C(1) << (index))

/* The state of plan_make. Each uint64_t is a set of counters, with a bit for each encoding. */
struct packing {
    const struct planner *planner;
    size_t length;
    const struct encoding *encodings[SLOTS_MAX];
    uint64_t hardware;
    uint64_t of_one_kind; /* of core, on a hybrid CPU */
    uint64_t of_event[EVENTS_MAX];

    /* The groups of -e come first, and are checked after the packing. */
    size_t weak_group_count;
    uint64_t weak_groups[GROUPS_MAX + WEAK_GROUPS_MAX + EVENTS_MAX + SLOTS_MAX];

    size_t group_count;
    uint64_t groups[SLOTS_MAX];
    uint64_t duplicates[SLOTS_MAX]; /* for each group, at most one counter of an earlier group */
    uint64_t placed;
};

/* Returns the index of an encoding, or SLOTS_MAX if it is new and the table is full. */
static size_t find_or_add(struct packing *packing, const struct encoding *encoding)
{
    size_t index = 0;
    while (index < packing->length && !encoding_equal(packing->encodings[index], encoding))
        index++;
    if (index == packing->length && index < SLOTS_MAX) {
        packing->encodings[packing->length++] = encoding;
        packing->hardware |= encoding->hardware ? BIT(index) : 0;
        packing->of_one_kind |= encoding->only_pmu ? BIT(index) : 0;
    }
    return index;
}

static bool collect_counters(struct packing *packing, const struct event_set *set,
                             struct event_mask wanted)
{
    FOR_EACH_EVENT (i, wanted) {
        for (size_t term = 0; term < set->events[i].term_count; term++) {
            size_t index = find_or_add(packing, &set->events[i].terms[term].encoding);
            if (index == SLOTS_MAX)
                return false;
            packing->of_event[i] |= BIT(index);
        }
    }
    return true;
}

static uint64_t hardware_counters(const struct packing *packing, struct event_mask events)
{
    uint64_t counters = 0;
    FOR_EACH_EVENT (i, events)
        counters |= packing->of_event[i];
    return counters & packing->hardware;
}

/*
 * On a hybrid CPU, a group's running time gives its share of the time only if the group runs on
 * every kind of core. So an event of one kind is grouped with `leader`, which every kind has.
 */
static bool add_with_leader(struct packing *packing, uint64_t counters,
                            const struct encoding *leader)
{
    if (counters && !(counters & ~packing->of_one_kind)) {
        size_t index = find_or_add(packing, leader);
        if (index == SLOTS_MAX)
            return false;
        counters |= BIT(index);
    }
    packing->weak_groups[packing->weak_group_count++] = counters;
    return true;
}

static bool collect_weak_groups(struct packing *packing, const struct event_set *set,
                                struct event_mask wanted, const struct encoding *leader)
{
    uint64_t without_leader = packing->of_one_kind;
    for (size_t group = 0; group < set->group_count; group++) {
        uint64_t counters = hardware_counters(packing, set->groups[group]);
        if (!add_with_leader(packing, counters, leader))
            return false;
        without_leader &= ~counters;
    }
    for (size_t i = 0; i < packing->length; i++)
        if (without_leader & BIT(i) && !add_with_leader(packing, BIT(i), leader))
            return false;
    for (size_t group = 0; group < set->weak_group_count; group++)
        if (event_mask_is_subset(set->weak_groups[group], wanted))
            packing->weak_groups[packing->weak_group_count++] =
                hardware_counters(packing, set->weak_groups[group]);
    for (size_t i = 0; i < set->length; i++)
        packing->weak_groups[packing->weak_group_count++] =
            packing->of_event[i] & packing->hardware;
    return true;
}

static bool fits(const struct packing *packing, uint64_t counters)
{
    const struct encoding *encodings[SLOTS_MAX];
    size_t length = 0;
    for (size_t i = 0; i < packing->length; i++)
        if (counters & BIT(i))
            encodings[length++] = packing->encodings[i];
    return packing->planner->fits(encodings, length, packing->planner->context);
}

/* Adds `counters` and `duplicate` to the first group, from `first` on, in which they fit. */
static bool place(struct packing *packing, uint64_t counters, uint64_t duplicate, size_t first)
{
    for (size_t group = first; group <= packing->group_count && group < SLOTS_MAX; group++) {
        if ((duplicate && packing->duplicates[group] && packing->duplicates[group] != duplicate) ||
            !fits(packing, packing->groups[group] | counters | duplicate))
            continue;
        packing->groups[group] |= counters | duplicate;
        packing->duplicates[group] |= duplicate;
        packing->placed |= counters;
        packing->group_count += group == packing->group_count;
        return true;
    }
    return false;
}

/* A counter that fits nowhere, as on a PMU that another tool holds, still gets a group. */
static void place_singly(struct packing *packing, uint64_t counters)
{
    for (size_t i = 0; i < packing->length; i++) {
        if (!(counters & ~packing->placed & BIT(i)) || place(packing, BIT(i), 0, 0))
            continue;
        packing->groups[packing->group_count++] = BIT(i);
        packing->placed |= BIT(i);
    }
}

/* Joins the counters that are already placed, or else duplicates one of them in a later group. */
static void place_weak_group(struct packing *packing, uint64_t weak_group)
{
    uint64_t placed = weak_group & packing->placed;
    uint64_t rest = weak_group & ~placed;
    if (!rest || (!placed && place(packing, rest, 0, 0)))
        return;
    size_t home = 0;
    while (home < packing->group_count && !(packing->groups[home] & placed))
        home++;
    if (placed && !(placed & ~packing->groups[home]) &&
        fits(packing, packing->groups[home] | rest)) {
        packing->groups[home] |= rest;
        packing->placed |= rest;
    } else if (!placed || placed & (placed - 1) || packing->planner->no_duplicates ||
               !place(packing, rest, placed, home + 1)) {
        place_singly(packing, rest);
    }
}

/* Returns `counters` and every counter that a chain of weak groups connects to them. */
static uint64_t connected_counters(const struct packing *packing, uint64_t counters)
{
    for (uint64_t before = 0; before != counters;) {
        before = counters;
        for (size_t i = 0; i < packing->weak_group_count; i++)
            counters |= packing->weak_groups[i] & counters ? packing->weak_groups[i] : 0;
    }
    return counters;
}

/*
 * Multiplexing is the last resort. This tries one group for all counters, then a group for each set
 * of connected weak groups, and then each weak group by itself. One that is too large for the PMU
 * comes last, so that it does not scatter the counters of the smaller ones that it contains.
 */
static void pack(struct packing *packing)
{
    if (!packing->hardware || place(packing, packing->hardware, 0, 0))
        return;
    for (size_t i = 0; i < packing->weak_group_count; i++) {
        uint64_t connected = connected_counters(packing, packing->weak_groups[i]);
        if (!connected || connected & packing->placed || place(packing, connected, 0, 0))
            continue;
        for (int pass = 0; pass < 2; pass++)
            for (size_t j = i; j < packing->weak_group_count; j++)
                if (packing->weak_groups[j] & connected & ~packing->placed &&
                    (pass > 0 || fits(packing, packing->weak_groups[j])))
                    place_weak_group(packing, packing->weak_groups[j]);
    }
}

static bool share_a_group(const struct packing *packing, uint64_t counters)
{
    for (size_t group = 0; group < packing->group_count; group++)
        if (!(counters & ~packing->groups[group]))
            return true;
    return false;
}

/* Fails unless the hardware counters of each group of -e are on the PMU at the same time. */
static bool check_groups(const struct packing *packing, const struct event_set *set,
                         struct error *error)
{
    bool one_by_one = packing->planner->no_duplicates && packing->group_count > 1;
    for (size_t group = 0; group < set->group_count; group++) {
        uint64_t counters = packing->weak_groups[group];
        if (!(counters & (counters - 1)) || (!one_by_one && share_a_group(packing, counters)))
            continue;
        char names[SPEC_SIZE] = "";
        FOR_EACH_EVENT (i, set->groups[group])
            text_append(names, sizeof names, "%s%s", names[0] ? "," : "", set->events[i].name);
        if (!fits(packing, counters))
            return error_fail(
                error,
                "the group {%s} needs %d counters at once, and does not fit those that are free. "
                "Fix: make it smaller, or leave out the braces to get estimates",
                names, __builtin_popcountll(counters));
        if (one_by_one)
            return error_fail(
                error,
                "PAPI would multiplex the events of the group {%s} one by one. Fix: --engine perf",
                names);
        return error_fail(error,
                          "the group {%s} shares several counters with other groups, and they do "
                          "not fit the PMU together. "
                          "Fix: let it share only one",
                          names);
    }
    return true;
}

/* `slots` maps each counter to its first slot, which is the original of any duplicate. */
static bool add_slots(struct plan *plan, const struct packing *packing, uint64_t counters,
                      uint64_t duplicate, size_t *slots)
{
    /* The first slot leads the group, so the counters that every kind of core has come first. */
    for (int of_one_kind = 0; of_one_kind <= 1; of_one_kind++) {
        for (size_t i = 0; i < packing->length; i++) {
            if (!(counters & BIT(i)) || (packing->encodings[i]->only_pmu != 0) != of_one_kind)
                continue;
            if (plan->slot_count == SLOTS_MAX)
                return false;
            slots[i] = duplicate & BIT(i) ? slots[i] : plan->slot_count;
            plan->slots[plan->slot_count++] =
                (struct slot){*packing->encodings[i], plan->hardware_groups, slots[i]};
        }
    }
    return true;
}

static bool lay_out(struct plan *plan, struct packing *packing, const struct event_set *set,
                    struct event_mask wanted)
{
    size_t slots[SLOTS_MAX] = {0};
    for (size_t group = 0; group < packing->group_count; group++, plan->hardware_groups++)
        if (!add_slots(plan, packing, packing->groups[group], packing->duplicates[group], slots))
            return false;
    plan->hardware_slots = plan->slot_count;
    if (!add_slots(plan, packing, ~packing->hardware, 0, slots))
        return false;
    for (size_t i = 0; i < set->length; i++) {
        struct plan_event *planned = &plan->events[i];
        planned->term_count = event_mask_has(wanted, i) ? set->events[i].term_count : 0;
        bool has_formula = planned->term_count > 0 && set->events[i].formula.length > 0;
        plan->formulas[i] = has_formula ? &set->events[i].formula : NULL;
        if (set->events[i].partial)
            event_mask_add(&plan->partial, i);
        for (size_t j = 0; j < planned->term_count; j++) {
            const struct term *term = &set->events[i].terms[j];
            planned->terms[j].slot = slots[find_or_add(packing, &term->encoding)];
            planned->terms[j].weight = term->weight;
        }
    }
    return true;
}

bool plan_make(struct plan *plan, const struct event_set *set, struct event_mask wanted,
               const struct planner *planner, struct error *error)
{
    struct packing packing = {.planner = planner};
    struct event leader = {0};
    generic_resolve("instructions", &leader);
    plan->slot_count = plan->hardware_slots = plan->hardware_groups = 0;
    plan->event_count = set->length;
    plan->partial = (struct event_mask){0};
    wanted = event_mask_and(wanted, event_mask_first(set->length));
    bool within_limit = collect_counters(&packing, set, wanted) &&
                        collect_weak_groups(&packing, set, wanted, &leader.terms[0].encoding);
    if (within_limit)
        pack(&packing);
    if (within_limit && !check_groups(&packing, set, error))
        return false;
    return (within_limit && lay_out(plan, &packing, set, wanted)) ||
           error_usage(error, "too many events: they need more than the limit of %d counters",
                       SLOTS_MAX);
}

size_t plan_group_length(const struct plan *plan, size_t first)
{
    size_t end = first + 1;
    while (end < plan->slot_count && plan->slots[end].group == plan->slots[first].group)
        end++;
    return end - first;
}

static struct count sum_terms(const struct plan_event *event, const struct count *slots)
{
    int64_t sum = 0;
    unsigned quality = event->term_count ? 0 : QUALITY_NOT_ATTACHED;
    for (size_t i = 0; i < event->term_count; i++) {
        const struct count *slot = &slots[event->terms[i].slot];
        sum += (int64_t)slot->value * event->terms[i].weight;
        quality = quality_combine(quality, slot->quality);
    }
    if (!quality_known(quality))
        return (struct count){.quality = quality};
    if (sum < 0)
        return (struct count){.quality = quality | QUALITY_IMPLAUSIBLE};
    return (struct count){(uint64_t)sum, quality};
}

/*
 * The counters of a difference are not read at the same instant, and vendors allow for a small
 * negative rest. So only a result far below 0 is implausible, and an estimate is marked already.
 */
static struct count evaluate_formula(const struct plan_event *event, const struct metric *formula,
                                     const struct count *slots)
{
    enum { SKEW = 100000, TOLERANCE_PERCENT = 5 };
    struct count terms[TERMS_MAX];
    double largest = 0;
    for (size_t i = 0; i < event->term_count; i++) {
        terms[i] = slots[event->terms[i].slot];
        largest = MAX(largest, (double)terms[i].value);
    }
    struct value value = metric_evaluate(formula, terms, 0);
    unsigned quality = value.quality & ~(unsigned)QUALITY_NO_BOUND;
    if (value.number < -SKEW - largest * TOLERANCE_PERCENT / 100 && !(quality & QUALITY_SCALED))
        quality |= QUALITY_IMPLAUSIBLE;
    return (struct count){(uint64_t)MIN(MAX(value.number, 0) + 0.5, 0x1p62), quality};
}

static void scale_group(const struct plan *plan, size_t duplicate, struct count *slots)
{
    struct count original = slots[plan->slots[duplicate].original];
    if (!quality_known(original.quality | slots[duplicate].quality) || !original.value ||
        !slots[duplicate].value)
        return;
    double factor = (double)original.value / (double)slots[duplicate].value;
    /* A group that ran all the time needs no estimate. */
    for (size_t i = 0; i < plan->hardware_slots; i++)
        if (plan->slots[i].group == plan->slots[duplicate].group &&
            slots[i].quality & QUALITY_SCALED)
            slots[i].value = (uint64_t)MIN((double)slots[i].value * factor + 0.5, 0x1p62);
}

void plan_fold(const struct plan *plan, const struct count *slots, struct count *events)
{
    struct count scaled[SLOTS_MAX];
    memcpy(scaled, slots, plan->slot_count * sizeof *slots);
    for (size_t i = 0; i < plan->hardware_slots; i++)
        if (plan->slots[i].original != i)
            scale_group(plan, i, scaled);
    for (size_t i = 0; i < plan->event_count; i++)
        events[i] = plan->formulas[i]
                        ? evaluate_formula(&plan->events[i], plan->formulas[i], scaled)
                        : sum_terms(&plan->events[i], scaled);
    FOR_EACH_EVENT (i, plan->partial)
        events[i] = count_partial(events[i]);
}

#include "event/counter_plan.h"

#include <string.h>

#include "event/generic_events.h"

#define BIT(index) (UINT64_C(1) << (index))

/* A set of counters has a bit for each of `encodings`. */
struct packing {
    const struct planner *planner;
    size_t length;
    const struct encoding *encodings[SLOTS_MAX];
    uint64_t hardware;
    uint64_t of_event[EVENTS_MAX];

    size_t bond_count;
    uint64_t bonds[EVENT_GROUPS_MAX + EVENTS_MAX + SLOTS_MAX];

    size_t group_count;
    uint64_t groups[SLOTS_MAX];
    uint64_t copies[SLOTS_MAX]; /* at most one of each group's members */
    uint64_t placed;
};

/* SLOTS_MAX if there is no room for it. */
static size_t index_of(struct packing *packing, const struct encoding *encoding)
{
    size_t index = 0;
    while (index < packing->length && !encoding_equal(packing->encodings[index], encoding))
        index++;
    if (index == packing->length && index < SLOTS_MAX) {
        packing->encodings[packing->length++] = encoding;
        packing->hardware |= encoding->hardware ? BIT(index) : 0;
    }
    return index;
}

static bool gather_counters(struct packing *packing, const struct event_set *set,
                            struct event_mask wanted)
{
    FOR_EACH_EVENT (i, wanted) {
        for (size_t term = 0; term < set->events[i].term_count; term++) {
            size_t index = index_of(packing, &set->events[i].terms[term].encoding);
            if (index == SLOTS_MAX)
                return false;
            packing->of_event[i] |= BIT(index);
        }
    }
    return true;
}

/*
 * On a hybrid CPU, how long a group ran tells its share of the time only if it runs on every kind
 * of core. So an event of one kind goes with `anchor`, which all have.
 */
static bool gather_bonds(struct packing *packing, const struct event_set *set,
                         struct event_mask wanted, const struct encoding *anchor)
{
    for (size_t i = 0; i < packing->length; i++) {
        if (!packing->encodings[i]->only_pmu)
            continue;
        size_t index = index_of(packing, anchor);
        if (index == SLOTS_MAX)
            return false;
        packing->bonds[packing->bond_count++] = BIT(i) | BIT(index);
    }
    for (size_t bond = 0; bond < set->bond_count; bond++) {
        uint64_t counters = 0;
        if (event_mask_is_subset(set->bonds[bond], wanted))
            FOR_EACH_EVENT (i, set->bonds[bond])
                counters |= packing->of_event[i];
        packing->bonds[packing->bond_count++] = counters & packing->hardware;
    }
    for (size_t i = 0; i < set->length; i++)
        packing->bonds[packing->bond_count++] = packing->of_event[i] & packing->hardware;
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

/* Puts new counters in the first group from `first` on that has room for them and for `copy`. */
static bool place(struct packing *packing, uint64_t counters, uint64_t copy, size_t first)
{
    for (size_t group = first; group <= packing->group_count && group < SLOTS_MAX; group++) {
        if ((copy && packing->copies[group] && packing->copies[group] != copy) ||
            !fits(packing, packing->groups[group] | counters | copy))
            continue;
        packing->groups[group] |= counters | copy;
        packing->copies[group] |= copy;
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

/* Joins the part of a bond that has a group; or else repeats that part in a later group. */
static void place_bond(struct packing *packing, uint64_t bond)
{
    uint64_t old = bond & packing->placed;
    uint64_t rest = bond & ~old;
    if (!rest || (!old && place(packing, rest, 0, 0)))
        return;
    size_t home = 0;
    while (home < packing->group_count && !(packing->groups[home] & old))
        home++;
    if (old && !(old & ~packing->groups[home]) && fits(packing, packing->groups[home] | rest)) {
        packing->groups[home] |= rest;
        packing->placed |= rest;
    } else if (!old || old & (old - 1) || packing->planner->no_copies ||
               !place(packing, rest, old, home + 1)) {
        place_singly(packing, rest);
    }
}

/* All that is bonded to these counters, directly or not. */
static uint64_t family_of(const struct packing *packing, uint64_t counters)
{
    for (uint64_t before = 0; before != counters;) {
        before = counters;
        for (size_t i = 0; i < packing->bond_count; i++)
            counters |= packing->bonds[i] & counters ? packing->bonds[i] : 0;
    }
    return counters;
}

/* Multiplexing is the last resort: one group if all fit, else whole families, else bonds. */
static void pack(struct packing *packing)
{
    if (!packing->hardware || place(packing, packing->hardware, 0, 0))
        return;
    for (size_t i = 0; i < packing->bond_count; i++) {
        uint64_t family = family_of(packing, packing->bonds[i]);
        if (!family || family & packing->placed || place(packing, family, 0, 0))
            continue;
        for (size_t j = i; j < packing->bond_count; j++)
            if (packing->bonds[j] & family)
                place_bond(packing, packing->bonds[j]);
    }
}

/* `slots` has the original's slot for each counter that has one. */
static bool add_slots(struct plan *plan, const struct packing *packing, uint64_t counters,
                      uint64_t copy, size_t *slots)
{
    /* A group's leader is one that every kind of core has. */
    for (int of_one_kind = 0; of_one_kind <= 1; of_one_kind++) {
        for (size_t i = 0; i < packing->length; i++) {
            if (!(counters & BIT(i)) || (packing->encodings[i]->only_pmu != 0) != of_one_kind)
                continue;
            if (plan->slot_count == SLOTS_MAX)
                return false;
            slots[i] = copy & BIT(i) ? slots[i] : plan->slot_count;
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
        if (!add_slots(plan, packing, packing->groups[group], packing->copies[group], slots))
            return false;
    plan->hardware_slots = plan->slot_count;
    if (!add_slots(plan, packing, ~packing->hardware, 0, slots))
        return false;
    for (size_t i = 0; i < set->length; i++) {
        struct plan_event *planned = &plan->events[i];
        planned->term_count = event_mask_has(wanted, i) ? set->events[i].term_count : 0;
        for (size_t j = 0; j < planned->term_count; j++) {
            const struct term *term = &set->events[i].terms[j];
            planned->terms[j].slot = slots[index_of(packing, &term->encoding)];
            planned->terms[j].weight = term->weight;
        }
    }
    return true;
}

bool plan_make(struct plan *plan, const struct event_set *set, struct event_mask wanted,
               const struct planner *planner, struct error *error)
{
    struct packing packing = {.planner = planner};
    struct event anchor = {0};
    generic_resolve("instructions", &anchor);
    plan->slot_count = plan->hardware_slots = plan->hardware_groups = 0;
    plan->event_count = set->length;
    wanted = event_mask_and(wanted, event_mask_first(set->length));
    bool room = gather_counters(&packing, set, wanted) &&
                gather_bonds(&packing, set, wanted, &anchor.terms[0].encoding);
    if (room)
        pack(&packing);
    return (room && lay_out(plan, &packing, set, wanted)) ||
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

static struct count fold(const struct plan_event *event, const struct count *slots)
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

static void tie_group(const struct plan *plan, size_t copy, struct count *slots)
{
    struct count original = slots[plan->slots[copy].original];
    if (!quality_known(original.quality | slots[copy].quality) || !original.value ||
        !slots[copy].value)
        return;
    double factor = (double)original.value / (double)slots[copy].value;
    for (size_t i = 0; i < plan->hardware_slots; i++) {
        if (plan->slots[i].group != plan->slots[copy].group)
            continue;
        /* A group that ran all the time needs no estimate. */
        if (slots[i].quality & QUALITY_SCALED)
            slots[i].value = (uint64_t)MIN((double)slots[i].value * factor + 0.5, 0x1p62);
    }
}

void plan_fold(const struct plan *plan, const struct count *slots, struct count *events)
{
    struct count tied[SLOTS_MAX];
    memcpy(tied, slots, plan->slot_count * sizeof *slots);
    for (size_t i = 0; i < plan->hardware_slots; i++)
        if (plan->slots[i].original != i)
            tie_group(plan, i, tied);
    for (size_t i = 0; i < plan->event_count; i++)
        events[i] = fold(&plan->events[i], tied);
}

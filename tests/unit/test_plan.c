#include <linux/perf_event.h>

#include "event/counter_constraints.h"
#include "event/counter_plan.h"
#include "unit.h"

enum { OFFCORE = 0x1a6, LATENCY = 0x3f6 };

static const struct resolver resolver = {.cores.devices = "/nonexistent"};
static struct event_set set;
static struct plan plan;

struct pmu {
    struct constraint counters;
    bool watchdog;
};

static bool fits(const struct encoding *const *encodings, size_t length, const void *context)
{
    const struct pmu *pmu = context;
    return counter_constraints_hold(encodings, length, pmu->counters, pmu->watchdog);
}

static void make(const struct pmu *pmu)
{
    struct error error;
    assert_true(plan_make(&plan, &set, event_mask_first(EVENTS_MAX),
                          &(struct planner){fits, pmu, false}, &error));
}

static void parse(const char *list)
{
    struct error error;
    event_set_init(&set, &resolver);
    assert_true(event_set_parse(&set, list, &error));
}

/* The oracle tries every way to give each event a counter and a register. `used` has a bit for each
 * counter. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool search(const struct encoding *const *events, size_t length, struct constraint counters,
                   uint64_t used, const uint64_t registers[3])
{
    if (length == 0)
        return true;
    struct constraint own = events[0]->constraint;
    uint64_t choices =
        ((uint64_t)(own.fixed & counters.fixed) << 32 | (own.general & counters.general)) & ~used;
    int first = own.extra_reg == LATENCY ? 2 : 0;
    for (; choices; choices &= choices - 1) {
        for (int extra_reg = first; extra_reg <= MIN(first + own.has_second_reg, 2); extra_reg++) {
            uint64_t taken[3] = {registers[0], registers[1], registers[2]};
            if (own.extra_reg && taken[extra_reg] && taken[extra_reg] != events[0]->config1)
                continue;
            taken[extra_reg] = own.extra_reg ? events[0]->config1 : taken[extra_reg];
            if (search(events + 1, length - 1, counters, used | (choices & -choices), taken))
                return true;
        }
    }
    return false;
}

static bool brute_force(const struct encoding **events, size_t length, const struct pmu *pmu)
{
    static const struct encoding watchdog = {.constraint = {UINT32_MAX, 2, 0, false}};
    events[length] = &watchdog;
    return search(events, length + pmu->watchdog, pmu->counters, 0, (uint64_t[3]){0});
}

static void invent_event(uint64_t *seed, uint32_t general)
{
    struct event *event = &set.events[set.length++];
    *event = (struct event){0};
    struct encoding *encoding = event_use_one_counter(event);
    *encoding = (struct encoding){PERF_TYPE_RAW, set.length, .hardware = true};
    uint64_t kind = random_below(seed, 8);
    encoding->constraint.general = kind < 3 ? 1 + (uint32_t)random_below(seed, general) : general;
    encoding->constraint.fixed = kind == 3 ? 1U << random_below(seed, 3) : 0;
    if (kind == 4 || kind == 5) {
        encoding->constraint.extra_reg = random_below(seed, 3) ? OFFCORE : LATENCY;
        encoding->constraint.has_second_reg =
            encoding->constraint.extra_reg == OFFCORE && random_below(seed, 3);
        encoding->config1 = 1 + random_below(seed, 3);
    }
}

static bool group_has(size_t group, size_t event)
{
    for (size_t i = 0; i < plan.hardware_slots; i++)
        if (plan.slots[i].group == group &&
            plan.slots[i].original == plan.events[event].terms[0].slot)
            return true;
    return false;
}

static bool share_a_group(size_t a, size_t b)
{
    bool shared = false;
    for (size_t group = 0; group < plan.hardware_groups; group++)
        shared |= group_has(group, a) && group_has(group, b);
    return shared;
}

static void assert_groups_hold(const struct pmu *pmu)
{
    const struct encoding *events[SLOTS_MAX + 1];
    for (size_t first = 0, length; first < plan.hardware_slots; first += length) {
        length = plan_group_length(&plan, first);
        for (size_t i = 0; i < length; i++)
            events[i] = &plan.slots[first + i].encoding;
        assert_true(brute_force(events, length, pmu));
    }
}

/* The ratios all divide by the first event, as those per instruction do. */
TEST(a_plan_keeps_every_constraint_and_multiplexes_only_where_nothing_fits)
{
    size_t multiplexed = 0;
    enum { ROUNDS = 4000 };
    for (uint64_t round = 0, seed = 21; round < ROUNDS; round++) {
        struct pmu pmu = {{(1U << (2 + random_below(&seed, 4))) - 1, 7, 0, false},
                          random_below(&seed, 2)};
        const struct encoding *events[SLOTS_MAX + 1];
        size_t length = 1 + random_below(&seed, 8);
        event_set_init(&set, &resolver);
        for (size_t i = 1; i <= length; i++) {
            invent_event(&seed, pmu.counters.general);
            events[i - 1] = &set.events[i].terms[0].encoding;
            if (random_below(&seed, 2))
                event_set_add_weak_group(&set, event_mask_or(event_mask_of(1), event_mask_of(i)));
        }
        make(&pmu);
        assert_groups_hold(&pmu);
        assert_int_equal(plan.hardware_groups == 1, brute_force(events, length, &pmu));
        multiplexed += plan.hardware_groups > 1;
        for (size_t i = 1; i <= length; i++)
            assert_true(encoding_equal(&plan.slots[plan.events[i].terms[0].slot].encoding,
                                       &set.events[i].terms[0].encoding));
        for (size_t i = 0; i < set.weak_group_count; i++) {
            size_t other = event_mask_next(set.weak_groups[i], 2);
            const struct encoding *pair[3] = {&set.events[1].terms[0].encoding,
                                              &set.events[other].terms[0].encoding};
            assert_true(share_a_group(1, other) || !brute_force(pair, 2, &pmu));
        }
    }
    assert_in_range(multiplexed, ROUNDS / 4, ROUNDS * 3 / 4);
}

TEST(a_ratio_across_groups_is_the_one_that_its_own_group_measured)
{
    parse("r1,r2,r3,page-faults,again=r1");
    event_set_add_weak_group(&set, event_mask_or(event_mask_of(1), event_mask_of(2)));
    event_set_add_weak_group(&set, event_mask_or(event_mask_of(1), event_mask_of(3)));
    make(&(struct pmu){.counters.general = 3});
    assert_int_equal(plan.hardware_slots, 4);
    assert_int_equal(plan.slots[plan.events[4].terms[0].slot].group, 2);
    struct count events[EVENTS_MAX];
    struct count slots[] = {{1000, QUALITY_SCALED},
                            {70, QUALITY_SCALED},
                            {500, QUALITY_SCALED},
                            {50, QUALITY_SCALED},
                            {9, 0},
                            {4, 0}};
    plan_fold(&plan, slots, events);
    assert_count(events[1], 1000, QUALITY_SCALED);
    assert_count(events[2], 70, QUALITY_SCALED);
    assert_count(events[3], 100, QUALITY_SCALED);
    assert_count(events[4], 4, 0);
    assert_count(events[5], 1000, QUALITY_SCALED);
}

static void assert_no_plan(const char *list, bool for_papi, const char *reason)
{
    struct error error;
    struct planner planner = {fits, &(struct pmu){.counters.general = 7}, for_papi};
    parse(list);
    assert_false(plan_make(&plan, &set, event_mask_first(EVENTS_MAX), &planner, &error));
    assert_contains(error.message, reason);
}

TEST(a_group_stays_whole_even_against_a_formula_or_is_refused)
{
    parse("r1,r2,{r3,r4,r5,page-faults},{r3,r6}");
    event_set_add_weak_group(&set, event_mask_or(event_mask_of(1), event_mask_of(4)));
    make(&(struct pmu){.counters.general = 7});
    assert_true(share_a_group(3, 4) && share_a_group(3, 5) && share_a_group(4, 5));
    assert_true(share_a_group(3, 7));
    assert_no_plan("{r1,r2,r3,r4}", false, "{r1,r2,r3,r4} needs 4 counters at once");
    assert_no_plan("{r1,r2,r3},{r1,r2,r4}", false, "{r1,r2,r4} shares several counters");
    assert_no_plan("{r1,r2},r3,r4", true, "PAPI would multiplex");
}

TEST(the_watchdog_takes_the_fixed_counter_of_cycles)
{
    parse("cycles,instructions,r1,r2,r3,r4");
    make(&(struct pmu){{15, 7, 0, false}, false});
    assert_int_equal(plan.hardware_groups, 1);
    make(&(struct pmu){{15, 7, 0, false}, true});
    assert_int_equal(plan.hardware_groups, 2);
}

TEST(a_derived_event_is_never_negative_and_needs_all_its_parts)
{
    parse("branches,branch-misses");
    struct event *difference = &set.events[1];
    difference->terms[difference->term_count++] =
        (struct term){set.events[2].terms[0].encoding, -1};
    make(&(struct pmu){.counters.general = 15});
    struct count events[EVENTS_MAX];
    plan_fold(&plan, (struct count[]){{10, QUALITY_SCALED}, {3, 0}, {0, 0}}, events);
    assert_count(events[1], 7, QUALITY_SCALED);
    plan_fold(&plan, (struct count[]){{1, 0}, {3, 0}, {0, 0}}, events);
    assert_count(events[1], 0, QUALITY_IMPLAUSIBLE);
    plan_fold(&plan, (struct count[]){{9, 0}, {0, QUALITY_NOT_SCHEDULED}, {0, 0}}, events);
    assert_count(events[1], 0, QUALITY_NOT_SCHEDULED);
}

RUN_TESTS(cmocka_unit_test(a_plan_keeps_every_constraint_and_multiplexes_only_where_nothing_fits),
          cmocka_unit_test(a_ratio_across_groups_is_the_one_that_its_own_group_measured),
          cmocka_unit_test(a_group_stays_whole_even_against_a_formula_or_is_refused),
          cmocka_unit_test(the_watchdog_takes_the_fixed_counter_of_cycles),
          cmocka_unit_test(a_derived_event_is_never_negative_and_needs_all_its_parts))

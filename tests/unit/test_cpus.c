/* The table of CPUs, from a CPU's id to the shares that its counters give. */
#include <math.h>

#include "config/cpu_table.h"
#include "event/counter_plan.h"
#include "metric/metric_text.h"
#include "unit.h"
#include "view/value_format.h"
#include "view/view.h"

static struct error error;
static struct config config;
static struct resolver resolver;
static struct event_set events;
static struct plan plan;
static const struct column_registry registry = {&config, &events};

static void load_builtin(void)
{
    assert_true(config.files > 0 || config_load(&config, "/dev/null", &error));
    resolver.cores.devices = "/nonexistent";
    registry_define_events(&resolver, &config);
    event_set_init(&events, &resolver);
}

static void use_cpu(const char *id)
{
    load_builtin();
    assert_true(cpu_table_assume(&config, id, &resolver.cpu, &resolver.cores, &error));
}

/* Returns false past the last section of the table. */
static bool use_section(size_t index)
{
    load_builtin();
    const struct section *section = config_at(&config, SECTION_CPU, index);
    assert_true(!section || cpu_table_describe(&config, section, &resolver.cpu, &error));
    return section != NULL;
}

static struct column find_column(const char *name)
{
    struct column column;
    if (!registry_find(&registry, name, &column, &error))
        fail_msg("%s", error.message);
    return column;
}

static bool fits(const struct encoding *const *encodings, size_t length, const void *watchdog)
{
    return cpu_model_fits(&resolver.cpu, encodings, length, *(const bool *)watchdog);
}

static void make_plan(bool watchdog)
{
    assert_true(plan_make(&plan, &events, event_mask_first(events.length),
                          &(struct planner){.fits = fits, .context = &watchdog}, &error));
}

/* What the counter with this code read on one kind of core. Generic cycles have the code 0. */
struct reading {
    uint64_t code;
    uint64_t count;
    const char *pmu;
};

static uint64_t count_of(const struct encoding *encoding, const struct reading *readings)
{
    for (; readings->count; readings++)
        if (encoding->hardware && readings->code == encoding->config &&
            (!readings->pmu || strstr(encoding->native, readings->pmu)))
            return readings->count;
    return 0;
}

struct shares {
    struct value percent[SHARES];
    struct topdown topdown;
    char bar[TOPDOWN_BAR_MAX + 1];
};

/* The top-down columns, given what each slot of the plan read. */
static struct shares fold(const struct count *slots)
{
    struct count counts[EVENTS_MAX];
    struct shares shares;
    struct column bar = find_column("topdown");
    plan_fold(&plan, slots, counts);
    for (enum share share = 0; share < SHARES; share++) {
        struct column column = find_column(topdown_formula_name(share));
        shares.percent[share] = metric_evaluate(&column.metric, counts, SECOND);
    }
    shares.topdown = topdown_compute(&bar.topdown, counts);
    format_bar(shares.bar, &bar, &(struct line){.counts = counts}, 20);
    return shares;
}

static void plan_topdown(bool watchdog)
{
    find_column("topdown");
    find_column("memory_bound_percent");
    make_plan(watchdog);
}

static struct shares measure(const struct reading *readings)
{
    struct count slots[SLOTS_MAX];
    plan_topdown(false);
    for (size_t i = 0; i < plan.slot_count; i++)
        slots[i] = (struct count){count_of(&plan.slots[i].encoding, readings), 0};
    return fold(slots);
}

static void assert_shares(const struct shares *shares, double tolerance, double front, double bad,
                          double back, double retiring)
{
    const double expected[SHARES] = {[SHARE_FRONTEND] = front,
                                     [SHARE_SPECULATION] = bad,
                                     [SHARE_BACKEND] = back,
                                     [SHARE_RETIRING] = retiring};
    for (enum share share = 0; share < SHARES; share++) {
        struct value got = shares->percent[share];
        if (share != SHARE_MEMORY &&
            (got.quality || fabs(got.number - expected[share]) > tolerance))
            fail_msg("%s is %.2f with quality %#x, not %.2f", topdown_formula_name(share),
                     got.number, got.quality, expected[share]);
    }
}

/* The counts and the shares are those that perf printed on real machines. */
TEST(published_counts_give_the_published_shares)
{
    use_cpu("GenuineIntel-6-5E");
    struct shares skylake = measure((struct reading[]){{.code = 0, .count = 5364230382},
                                                       {.code = 0x019c, .count = 2928793077},
                                                       {.code = 0x010e, .count = 14613100390},
                                                       {.code = 0x02c2, .count = 10194062626},
                                                       {.code = 0x010d, .count = 608066701},
                                                       {0}});
    assert_shares(&skylake, 1, 14, 32, 7, 48);
    assert_string_equal(topdown_word(skylake.topdown.bottleneck), "speculation");

    use_cpu("GenuineIntel-6-97");
    struct shares alder_lake = measure((struct reading[]){{0x01a4, 7782334296, "cpu_core"},
                                                          {0x019c, 1555265776, "cpu_core"},
                                                          {0x02a4, 2792733013, "cpu_core"},
                                                          {0x02c2, 2668927977, "cpu_core"},
                                                          {0x10ad, 10790192, "cpu_core"},
                                                          {0}});
    assert_shares(&alder_lake, 1, 19.7, 10.4, 35.7, 34.1);
}

/* 1,000 cycles of 6 slots on a P-core, and 1,000 of 5 on an E-core. */
TEST(a_hybrid_cpu_adds_the_slots_of_its_kinds_of_core)
{
    use_cpu("GenuineIntel-6-97");
    struct shares shares = measure((struct reading[]){{0x01a4, 6000, "cpu_core"},
                                                      {0x02a4, 6000, "cpu_core"},
                                                      {0x10a4, 5500, "cpu_core"},
                                                      {0x00c2, 5000, "cpu_atom"},
                                                      {0}});
    assert_shares(&shares, 0.01, 0, 0, 600.0 / 11, 500.0 / 11);
    assert_int_equal(shares.percent[SHARE_MEMORY].quality, QUALITY_PARTIAL);
    char sentence[TOPDOWN_SENTENCE_SIZE];
    topdown_sentence(sentence, &shares.topdown);
    assert_contains(sentence, "Memory limits it: at least 50% of its slots");
    assert_string_equal(shares.bar, "MMMMMMMMMMBRRRRRRRRR");
}

/* Of the 6,000 slots of 1,000 cycles, the other thread took 2,000. */
TEST(on_zen_the_shares_leave_out_the_slots_of_the_other_thread)
{
    use_cpu("AuthenticAMD-25-11");
    struct shares shares = measure((struct reading[]){{.code = 0, .count = 1000},
                                                      {.code = 0x1000060a0, .count = 2000},
                                                      {.code = 0x1000001a0, .count = 400},
                                                      {.code = 0x100001ea0, .count = 2000},
                                                      {.code = 0x07aa, .count = 1600},
                                                      {.code = 0x00c1, .count = 1400},
                                                      {.code = 0xa2d6, .count = 100},
                                                      {.code = 0x02d6, .count = 500},
                                                      {0}});
    assert_shares(&shares, 0.01, 10, 5, 50, 35);
    assert_int_equal(lround(shares.percent[SHARE_MEMORY].number), 10);
    char sentence[TOPDOWN_SENTENCE_SIZE];
    topdown_sentence(sentence, &shares.topdown);
    assert_contains(sentence, "The execution units limit it: 50% of its slots");
}

TEST(the_bar_gives_its_last_cell_to_the_share_that_is_closest_to_one)
{
    int cells[SHARES];
    struct topdown topdown = {.shares = {[SHARE_FRONTEND] = 4,
                                         [SHARE_SPECULATION] = 1,
                                         [SHARE_MEMORY] = 1,
                                         [SHARE_BACKEND] = 14,
                                         [SHARE_RETIRING] = 81}};
    topdown_bar(&topdown, 10, cells);
    assert_memory_equal(
        cells, ((int[SHARES]){[SHARE_FRONTEND] = 1, [SHARE_BACKEND] = 1, [SHARE_RETIRING] = 8}),
        sizeof cells);
}

/* The parts exceed the slots by a half, as they would if one code were wrong. */
TEST(counters_that_contradict_each_other_are_marked)
{
    use_cpu("GenuineIntel-6-8F");
    struct shares shares = measure((struct reading[]){{.code = 0x01a4, .count = 1000000000},
                                                      {.code = 0x02a4, .count = 900000000},
                                                      {.code = 0x02c2, .count = 600000000},
                                                      {0}});
    assert_int_equal(shares.percent[SHARE_RETIRING].quality, QUALITY_IMPLAUSIBLE);
    assert_int_equal(shares.bar[0], '!');
}

static void check_random_counts(uint64_t *seed, int *unmarked)
{
    struct count slots[SLOTS_MAX];
    uint64_t scale = UINT64_C(1) << random_below(seed, 48);
    for (size_t i = 0; i < plan.slot_count; i++)
        slots[i] = (struct count){random_below(seed, 8) ? random_below(seed, scale) : 0, 0};
    struct shares shares = fold(slots);
    double sum = 0;
    for (enum share share = 0; share < SHARES; share++) {
        struct value value = shares.percent[share];
        assert_true(value.number >= 0 && value.number <= 100 + 1e-9);
        assert_true(fabs(value.number - shares.topdown.shares[share]) < 1e-9);
        sum += share == SHARE_MEMORY ? 0 : value.number;
    }
    assert_true(shares.percent[SHARE_MEMORY].number <= shares.percent[SHARE_BACKEND].number);
    unsigned quality = shares.percent[SHARE_RETIRING].quality;
    assert_int_equal(quality, shares.topdown.quality);
    assert_true(fabs(sum - 100) < 1e-6 || !quality_known(quality));
    assert_int_equal(strlen(shares.bar), quality_known(quality) ? 20 : 1);
    *unmarked += quality == 0;
}

TEST(any_counts_give_shares_that_add_up_to_100_or_are_unknown)
{
    uint64_t seed = 14;
    int families = 0;
    for (size_t index = 0; use_section(index); index++) {
        int unmarked = 0;
        if (!event_set_can_count(&events, find_column("retiring_percent").metric.events))
            continue;
        plan_topdown(index % 2);
        for (int round = 0; round < 200; round++)
            check_random_counts(&seed, &unmarked);
        assert_true(unmarked > 10);
        families++;
    }
    assert_true(families >= 20);
}

TEST(every_section_is_sound_and_its_default_screen_fits_beside_the_watchdog)
{
    static const char *const hybrids[] = {"GenuineIntel-6-97", "GenuineIntel-6-AA",
                                          "GenuineIntel-6-BD", "GenuineIntel-6-C5"};
    static struct view view;
    for (size_t index = 0, hybrid = 0; hybrid < COUNT_OF(hybrids); index++) {
        if (!use_section(index))
            use_cpu(hybrids[hybrid++]);
        if (!cpu_model_check(&resolver.cpu, &error))
            fail_msg("%s", error.message);
        assert_true(
            view_init(&view, &(struct view_options){0}, MEDIUM_DASHBOARD, &registry, &error));
        assert_string_equal(view.screens[view.screen].name, "overview");
        assert_string_equal(view.screens[view.screen].uncountable, "");
        assert_true(plan_make(&plan, &events, view_detail(&view).events,
                              &(struct planner){.fits = fits, .context = &(bool){true}}, &error));
        assert_int_equal(plan.hardware_groups, 1);
    }
}

/* With SMT and the watchdog only three counters are free, for seven events. */
TEST(the_counters_of_a_difference_stay_together_where_the_whole_does_not_fit)
{
    load_builtin();
    assert_true(cpu_table_describe(&config, config_find(&config, SECTION_CPU, "skylake_smt"),
                                   &resolver.cpu, &error));
    plan_topdown(true);
    const struct plan_event *wasted =
        &plan.events[event_set_find(&events, "bad_speculation_slots")];
    assert_true(plan.hardware_groups > 1);
    assert_int_equal(wasted->term_count, 3);
    for (size_t i = 1; i < wasted->term_count; i++)
        assert_int_equal(plan.slots[wasted->terms[i].slot].group,
                         plan.slots[wasted->terms[0].slot].group);
}

TEST(ids_are_read_in_any_spelling_and_give_the_vendor)
{
    static const struct {
        const char *typed;
        const char *section;
        enum cpu_vendor vendor;
    } cases[] = {
        {"genuineintel-06-8f", "sapphire_rapids", VENDOR_INTEL},
        {"GenuineIntel-6-55-7", "skylake_server", VENDOR_INTEL},
        {"GenuineIntel-6-BE", "gracemont", VENDOR_INTEL},
        {"GenuineIntel-19-1", "intel", VENDOR_INTEL},
        {"AuthenticAMD-21-2", "amd", VENDOR_AMD_BEFORE_ZEN},
        {"AuthenticAMD-23-18-1", "amd", VENDOR_AMD_FIRST_ZEN},
        {"AuthenticAMD-23-31", "zen2", VENDOR_AMD},
        {"AuthenticAMD-25-01-1", "zen3", VENDOR_AMD},
        {"AuthenticAMD-26-2", "zen5", VENDOR_AMD},
        {"0x00000000410FD492", "neoverse_n2_r0p0", VENDOR_OTHER},
        {"0x410fd493", "neoverse_n2", VENDOR_OTHER},
    };
    char id[CPU_ID_SIZE];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_cpu(cases[i].typed);
        assert_int_equal(resolver.cpu.length, 1);
        assert_string_equal(resolver.cpu.cores[0].section, cases[i].section);
        assert_int_equal(cpu_id_vendor(resolver.cpu.id), cases[i].vendor);
    }
    static const char *const wrong[] = {"",
                                        "zen4",
                                        "0x",
                                        "0x1ffffffff",
                                        "GenuineIntel-6",
                                        "GenuineIntel-6-",
                                        "GenuineIntel-6-8F-1-2",
                                        "-6-8F"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(cpu_id_parse(id, wrong[i], &error));
}

static bool no_formulas(const void *context, size_t index, struct formula *formula)
{
    (void)context;
    (void)index;
    (void)formula;
    return false;
}

TEST(a_formula_is_written_back_with_the_brackets_that_it_needs)
{
    static const char *const texts[] = {
        "cycles - (instructions - 1) - 2",
        "cycles / (2 * instructions) * 0.5",
        "-(cycles + 1) * -instructions",
        "if(cycles > 1 + 2, min(cycles, 3), (cycles < 1) + interval)",
    };
    const char *const names[] = {"task_clock", "cycles", "instructions"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct metric metric;
        struct buffer text = {0};
        use_cpu("GenuineIntel-6-8F");
        assert_true(event_set_compile(&events, &(struct formula){"f", texts[i], "here", 5},
                                      &(struct formulas){no_formulas, NULL}, &metric, &error));
        metric_text_write(&text, &metric, names);
        assert_string_equal(text.data, texts[i]);
        buffer_free(&text);
    }
}

RUN_TESTS(cmocka_unit_test(the_bar_gives_its_last_cell_to_the_share_that_is_closest_to_one),
          cmocka_unit_test(published_counts_give_the_published_shares),
          cmocka_unit_test(a_hybrid_cpu_adds_the_slots_of_its_kinds_of_core),
          cmocka_unit_test(on_zen_the_shares_leave_out_the_slots_of_the_other_thread),
          cmocka_unit_test(counters_that_contradict_each_other_are_marked),
          cmocka_unit_test(any_counts_give_shares_that_add_up_to_100_or_are_unknown),
          cmocka_unit_test(every_section_is_sound_and_its_default_screen_fits_beside_the_watchdog),
          cmocka_unit_test(the_counters_of_a_difference_stay_together_where_the_whole_does_not_fit),
          cmocka_unit_test(ids_are_read_in_any_spelling_and_give_the_vendor),
          cmocka_unit_test(a_formula_is_written_back_with_the_brackets_that_it_needs))

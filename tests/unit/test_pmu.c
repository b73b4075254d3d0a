/* sysfs trees, laid out as the kernel's sysfs-bus-event_source-devices pages describe. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/perf_event.h"
#include "event/papi_presets.h"
#include "event/quirks.h"
#include "unit.h"

enum { CORE = 4, ATOM = 10 };

static char devices[32];
static struct resolver resolver;
static struct event event;
static struct error error;

static void add_file(const char *pmu, const char *file, const char *text)
{
    char path[256];
    text_format(path, sizeof path, "%s/%s/%s", devices, pmu, file);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(dprintf(fd, "%s\n", text) > 0);
    close(fd);
    assert_true(core_pmus_find(&resolver.cores, devices, &(struct error){0}));
}

static void add_core(const char *pmu, const char *type, const char *cpus)
{
    static const char *const files[][2] = {
        {"format/event", "config:0-7"},   {"format/umask", "config:8-15"},
        {"format/edge", "config:18"},     {"format/cmask", "config:24-31"},
        {"format/ldlat", "config1:0-15"}, {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
    };
    add_file(pmu, "type", type);
    if (cpus)
        add_file(pmu, "cpus", cpus);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        add_file(pmu, files[i][0], files[i][1]);
}

static int make_tree(void **state)
{
    (void)state;
    text_copy(devices, sizeof devices, "/tmp/pmctop-sysfs-XXXXXX");
    resolver.vendor = VENDOR_OTHER;
    assert_non_null(mkdtemp(devices));
    add_file("uncore_imc", "type", "14");
    add_file("uncore_imc", "cpumask", "0");
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_tree(void **state)
{
    (void)state;
    papi_library_stop();
    return nftw(devices, remove_entry, 4, FTW_DEPTH);
}

static const struct encoding *resolved(const char *spec)
{
    if (!resolve_event(&resolver, spec, &event, &error))
        fail_msg("%s", error.message);
    return &event.terms[0].encoding;
}

static void assert_refused(const char *spec, const char *reason)
{
    assert_false(resolve_event(&resolver, spec, &event, &error));
    if (!strstr(error.message, reason))
        fail_msg("%s", error.message);
}

static void assert_opens_as(const char *spec, uint32_t pmu, uint32_t type, uint64_t config)
{
    struct perf_event_attr attr =
        perf_event_describe(resolved(spec), &(struct perf_target){.pmu = pmu}, false);
    assert_int_equal(attr.type, type);
    assert_int_equal(attr.config, config);
}

TEST(terms_go_to_the_bits_that_the_format_names)
{
    assert_int_equal(resolver.cores.length, 0);
    resolved("cpu/event=1/");
    assert_contains(event.why_unsupported, "no PMU");
    add_core("cpu", "4", NULL);
    assert_opens_as("cpu/event=0xd1,umask=0x20,edge,cmask=10/", 0, 4, 0xa0420d1);
    assert_int_equal(resolved("cpu/mem-loads,ldlat=30/u")->config1, 30);
    assert_int_equal(event.terms[0].encoding.levels, LEVEL_USER);
    assert_int_equal(resolved("mem_loads")->config, 0x1cd);
    assert_int_equal(resolved("cpu/r1a8,name=My-Loop/")->config, 0x1a8);
    assert_string_equal(event.name, "my_loop");
    /* As on AMD, whose event codes have twelve bits in two places. */
    add_file("cpu", "format/event", "config:0-7,32-35");
    assert_int_equal(resolved("cpu/event=0x1c2/")->config, 0x1000000c2);
    add_file("cpu", "events/topdown-total-slots", "event=0x3c");
    add_file("cpu", "events/topdown-total-slots.scale", "4");
    resolved("topdown_total_slots");
    assert_int_equal(event.terms[0].weight, 4);
    resolver.vendor = VENDOR_INTEL;
    resolved("mem-loads");
    assert_contains(event.why_unsupported, "only while it is sampled");
    resolved("uncore_imc/config=1/");
    assert_contains(event.why_unsupported, "whole package");

    assert_refused("cpu/umask=0x100/", "it has 8 bits");
    assert_refused("cpu/umsk=1/", "did you mean umask");
    assert_refused("cpu/event=c2/", "needs a number");
    assert_refused("cpu/event=-1/", "needs a number");
    assert_refused("cpuu/event=1/", "did you mean cpu");
    assert_refused("../event=1/", "the form is");
}

TEST(on_a_hybrid_cpu_an_event_opens_on_each_kind_of_core)
{
    add_core("cpu_core", "4", "0-15");
    add_core("cpu_atom", "10", "16-19,22");
    assert_int_equal(resolver.cores.length, 2);
    assert_int_equal(resolver.cores.kinds[core_pmus_kind_of(&resolver.cores, 15)].type, CORE);
    assert_int_equal(resolver.cores.kinds[core_pmus_kind_of(&resolver.cores, 22)].type, ATOM);
    assert_opens_as("instructions", CORE, PERF_TYPE_HARDWARE, (uint64_t)CORE << 32 | 1);
    assert_opens_as("llc-misses", ATOM, PERF_TYPE_HW_CACHE, (uint64_t)ATOM << 32 | 0x10002);
    assert_opens_as("r01c2", ATOM, ATOM, 0x1c2);
    assert_opens_as("cpu/event=0xc4/", ATOM, ATOM, 0xc4);
    assert_opens_as("cpu/event=0xc4/", CORE, CORE, 0xc4);

    assert_opens_as("cpu_atom/event=0xc4/", ATOM, ATOM, 0xc4);
    assert_opens_as("cpu_atom/event=0xc4/", CORE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    assert_opens_as("cpu_core/cycles/", CORE, PERF_TYPE_HARDWARE, (uint64_t)CORE << 32);
    add_file("cpu_atom", "events/mem-loads", "event=0xd0,umask=0x5,ldlat=3");
    assert_refused("mem-loads", "name one, as in cpu_core/mem-loads/");
}

static void assert_unsupported(const char *spec, const char *obstacle)
{
    resolved(spec);
    assert_contains(event.why_unsupported, obstacle);
    assert_int_equal(event.countable, !*obstacle);
}

TEST(what_would_open_and_count_something_else_is_unsupported)
{
    add_core("cpu", "4", NULL);
    resolver.vendor = VENDOR_INTEL;
    assert_unsupported("r20003c", "a whole core");
    assert_unsupported("r8100", "a share of the slots");
    assert_unsupported("cpu/r5d0,ldlat=3/", "while it is sampled");
    assert_unsupported("r5d0", "");
    assert_unsupported("r1cd", "while it is sampled");
    char threshold[64];
    text_format(threshold, sizeof threshold, "%s/cpu/format/ldlat", devices);
    assert_int_equal(unlink(threshold), 0);
    assert_unsupported("r1cd", "");
    struct encoding named = {4, 0x400, .hardware = true, .native = "TOPDOWN:SLOTS",
                             .for_papi = true};
    assert_null(quirks_find(&resolver.cores, resolver.vendor, &named));
    text_copy(named.native, sizeof named.native, "TOPDOWN:BAD_SPEC_SLOTS");
    assert_contains(quirks_find(&resolver.cores, resolver.vendor, &named), "no valid code");
    named.config = 0x4a4;
    assert_null(quirks_find(&resolver.cores, resolver.vendor, &named));

    add_file("cpu", "events/stalled-cycles-frontend", "event=0x87,umask=0x02");
    resolver.vendor = VENDOR_AMD_FIRST_ZEN;
    assert_unsupported("stalled-cycles-backend", "");
    resolver.vendor = VENDOR_AMD;
    assert_unsupported("stalled-cycles-backend", "that this CPU lacks");
    add_file("cpu", "events/stalled-cycles-frontend", "event=0xa9");
    assert_unsupported("stalled-cycles-frontend", "");
    resolver.vendor = VENDOR_AMD_BEFORE_ZEN;
    assert_unsupported("llc-misses", "to L2");
}

TEST(a_kind_without_cores_makes_no_cpu_hybrid)
{
    add_core("cpu_core", "4", "0-11");
    add_core("cpu_atom", "10", "");
    assert_int_equal(resolver.cores.length, 1);
    assert_string_equal(resolver.cores.kinds[0].name, "cpu_core");
}

static bool two_counters(const struct encoding *const *encodings, size_t length,
                         const void *context)
{
    (void)encodings;
    (void)context;
    return length <= 2;
}

/* Else the time on the other kind would look like multiplexing, or hide it. */
TEST(an_event_of_one_kind_is_led_by_one_of_all_kinds)
{
    static struct event_set set;
    static struct plan plan;
    add_core("armv8_cortex_a53", "8", "0-3");
    add_core("armv8_cortex_a72", "9", "4-5");
    event_set_init(&set, &resolver);
    assert_true(
        event_set_parse(&set, "armv8_cortex_a53/event=3/,armv8_cortex_a72/event=3/", &error));
    assert_true(plan_make(&plan, &set, event_mask_first(EVENTS_MAX),
                          &(struct planner){.fits = two_counters}, &error));
    assert_int_equal(plan.hardware_slots, 4);
    for (size_t i = 0; i < plan.hardware_slots; i++)
        assert_int_equal(plan.slots[i].encoding.only_pmu, ((uint32_t[]){0, 8, 0, 9})[i]);
}

TEST(a_group_of_one_kind_gets_one_leader_of_all_kinds)
{
    static struct event_set set;
    static struct plan plan;
    add_core("cpu_core", "4", "0-3");
    add_core("cpu_atom", "10", "4-5");
    event_set_init(&set, &resolver);
    assert_true(
        event_set_parse(&set, "{cpu_core/event=3,umask=1/,cycles},{cpu_atom/event=3/}", &error));
    assert_true(plan_make(&plan, &set, event_mask_first(EVENTS_MAX),
                          &(struct planner){.fits = two_counters}, &error));
    assert_int_equal(plan.hardware_slots, 4);
    for (size_t i = 0; i < plan.hardware_slots; i++)
        assert_int_equal(plan.slots[i].encoding.only_pmu, ((uint32_t[]){0, CORE, 0, ATOM})[i]);
    assert_int_equal(plan.slots[0].encoding.config, PERF_COUNT_HW_CPU_CYCLES);
}

#define ON_A_TREE(test) cmocka_unit_test_setup_teardown(test, make_tree, remove_tree)
RUN_TESTS(ON_A_TREE(terms_go_to_the_bits_that_the_format_names),
          ON_A_TREE(on_a_hybrid_cpu_an_event_opens_on_each_kind_of_core),
          ON_A_TREE(what_would_open_and_count_something_else_is_unsupported),
          ON_A_TREE(a_group_of_one_kind_gets_one_leader_of_all_kinds),
          ON_A_TREE(a_kind_without_cores_makes_no_cpu_hybrid),
          ON_A_TREE(an_event_of_one_kind_is_led_by_one_of_all_kinds))

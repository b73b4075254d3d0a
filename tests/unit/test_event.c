#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>

#include "event/generic_events.h"
#include "event/libpfm.h"
#include "event/papi_presets.h"
#include "unit.h"

static const struct resolver resolver = {.cores.devices = "/nonexistent"};
static struct event_set set;

static void need_skylake(void)
{
    pfm_pmu_info_t skylake = {.size = sizeof skylake};
    if (pfm_initialize() != PFM_SUCCESS ||
        pfm_get_pmu_info(PFM_PMU_INTEL_SKL, &skylake) != PFM_SUCCESS) {
        print_message("this build of libpfm4 has no table for Skylake\n");
        skip();
    }
}

static void parse(const char *list)
{
    struct error error;
    event_set_init(&set, &resolver);
    if (!event_set_parse(&set, list, &error))
        fail_msg("%s", error.message);
}

static void assert_refused(const char *list, const char *reason)
{
    struct error error;
    event_set_init(&set, &resolver);
    assert_false(event_set_parse(&set, list, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    if (!strstr(error.message, reason))
        fail_msg("%s", error.message);
}

TEST(a_binding_feeds_a_name_from_another_event)
{
    parse(" Cache-Misses , cache_misses = page-faults,,PAPI_L2_DCM");
    assert_int_equal(set.length, 3);
    assert_string_equal(set.events[1].name, "cache_misses");
    assert_int_equal(set.events[1].usage, USAGE_FAULTS);
    assert_true(set.events[1].bound);
    assert_string_equal(set.events[2].name, "papi_l2_dcm");
}

TEST(a_level_of_a_bound_name_follows_the_binding_and_no_term_takes_a_name)
{
    struct error error;
    size_t index;
    parse("cache-misses=r1");
    assert_int_equal(event_set_require(&set, "cache_misses:u", &index, &error), LOOKUP_FOUND);
    assert_int_equal(set.events[index].terms[0].encoding.config, 1);
    assert_int_equal(set.events[index].terms[0].encoding.levels, LEVEL_USER);
    assert_int_equal(event_set_require(&set, "cpu/event=2,name=cache_misses/", &index, &error),
                     LOOKUP_FOUND);
    assert_int_equal(index, 3);
    assert_int_equal(event_set_require(&set, "cache_misses:Gp", &index, &error), LOOKUP_FOUND);
    assert_int_equal(set.events[index].terms[0].encoding.config, 1);
    assert_int_equal(set.events[index].terms[0].encoding.vm_modes, VM_GUEST);
}

TEST(bad_lists_are_refused_with_their_cause)
{
    assert_refused("cycels", "did you mean cycles");
    assert_refused("a b=cycles", "NAME=EVENT");
    assert_refused("a=", "NAME=EVENT");
    assert_refused("a=cycles,a=branches", "bound to both");
    assert_refused("task-clock=cycles", "cannot be bound");
    assert_refused("cpu/event=0xd1,umask=0x20", "the form is PMU/");
    assert_refused(" , ", "empty");
    char many[1024] = "";
    for (int i = 0; i < EVENTS_MAX; i++)
        text_append(many, sizeof many, "e%d=cycles,", i);
    assert_refused(many, "the limit is 64");
    need_skylake();
    assert_refused("l2_rqsts:mis", "did you mean L2_RQSTS:MISS");
    /* Where libpfm4 also has a table for this CPU, the advice names the table too. */
    assert_refused("l2_rqst:miss", "L2_RQSTS:MISS");
}

/* The papi engine opens an event by this name, and the perf engine by its numbers. */
static void compare_with_libpfm4(void *context, const char *name, const char *source,
                                 const char *help)
{
    (void)source;
    (void)help;
    struct event event = {0};
    assert_true(generic_resolve(name, &event));
    if (event.term_count == 0)
        return;
    const struct encoding *encoding = &event.terms[0].encoding;
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    if (pfm_get_os_event_encoding(encoding->native, PFM_PLM3, PFM_OS_PERF_EVENT, &argument))
        fail_msg("libpfm4 does not know %s", encoding->native);
    assert_int_equal(attr.type, encoding->type);
    assert_int_equal(attr.config, encoding->config);
    ++*(int *)context;
}

TEST(libpfm4_gives_each_generic_event_the_same_encoding)
{
    int compared = 0;
    assert_int_equal(pfm_initialize(), PFM_SUCCESS);
    generic_list(&(struct lister){compare_with_libpfm4, &compared});
    assert_true(compared > 40);
    pfm_terminate();
}

static void assert_event(size_t index, const char *name, uint32_t type, uint64_t config,
                         unsigned levels)
{
    const struct encoding *encoding = &set.events[index].terms[0].encoding;
    assert_string_equal(set.events[index].name, name);
    assert_int_equal(encoding->type, type);
    assert_int_equal(encoding->config, config);
    assert_int_equal(encoding->levels, levels);
}

TEST(raw_codes_masks_modifiers_and_levels)
{
    need_skylake();
    parse("r01c2,cycles:u,L1-dcache-load-misses:K,r3c:uk,L2_RQSTS.MISS:c=2:i:k,l2_rqsts:miss:u=1:k="
          "0,page-faults:u,task-clock:u");
    assert_event(1, "r01c2", PERF_TYPE_RAW, 0x1c2, 0);
    assert_event(2, "cycles_u", PERF_TYPE_HARDWARE, 0, LEVEL_USER);
    assert_event(3, "l1_dcache_load_misses_k", PERF_TYPE_HW_CACHE, 0x10000, LEVEL_KERNEL);
    assert_event(4, "r3c_uk", PERF_TYPE_RAW, 0x3c, 0);
    assert_event(5, "l2_rqsts_miss_c_2_i_k", PERF_TYPE_RAW, 0x2803f24, LEVEL_KERNEL);
    assert_event(6, "l2_rqsts_miss_u_1_k_0", PERF_TYPE_RAW, 0x3f24, LEVEL_USER);
    assert_refused("perf::PAGE-FAULTS:u=0:k=0", "leaves out both");
    assert_refused("ref", "unknown event");
    parse("cycles:u:k,perf::PAGE-FAULTS:k:u,r1,r2,r3,r4,page-faults:u,task-clock:u");
    assert_event(1, "cycles_u_k", PERF_TYPE_HARDWARE, 0, 0);
    assert_event(2, "perf_page_faults_k_u", PERF_TYPE_SOFTWARE, 2, 0);
    /* /proc has no number for one level, and the kernel's clock would ignore it. */
    assert_int_equal(set.events[7].usage, USAGE_NONE);
    assert_false(set.events[8].countable);
}

static void assert_modifiers(const char *spec, const char *name, unsigned levels, unsigned vm_modes)
{
    parse(spec);
    assert_string_equal(set.events[1].name, name);
    assert_int_equal(set.events[1].terms[0].encoding.levels, levels);
    assert_int_equal(set.events[1].terms[0].encoding.vm_modes, vm_modes);
    assert_true(set.events[1].countable);
}

TEST(guest_host_and_precision_mix_with_the_levels)
{
    assert_modifiers("cycles:U", "cycles_u", LEVEL_USER, 0);
    assert_modifiers("cycles:ppp", "cycles_ppp", 0, 0);
    assert_modifiers("cycles:Gu", "cycles_gu", LEVEL_USER, VM_GUEST);
    assert_modifiers("r3c:k:H:P", "r3c_k_h_p", LEVEL_KERNEL, VM_HOST);
    assert_modifiers("mine=cycles:GH", "mine", 0, 0);
    assert_modifiers("page-faults:H", "page_faults_h", 0, 0);
    assert_modifiers("perf::CYCLES:mg", "perf_cycles_mg", 0, VM_GUEST);
    assert_modifiers("perf::CYCLES:mh=1:u", "perf_cycles_mh_1_u", LEVEL_USER, VM_HOST);
    assert_modifiers("perf::CYCLES:mg:mh", "perf_cycles_mg_mh", 0, 0);
    assert_modifiers("perf::CYCLES", "perf_cycles", 0, 0);
    assert_refused("perf::CYCLES:mg=0", "write :G or :H");
    assert_refused("perf::CYCLES:mg:H", "keep one");
    /* The kernel would open these, and count all of the event. */
    parse("page-faults:G,task-clock:H,wait_time:H");
    for (size_t i = 1; i <= 3; i++)
        assert_contains(set.events[i].why_unsupported, "only hardware events");
}

TEST(each_member_of_a_group_gets_its_modifiers)
{
    parse("r1, { cycles:k, b=branches }:u,{r1,r2}");
    assert_event(2, "cycles_k_u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0);
    assert_event(3, "b", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, LEVEL_USER);
    assert_int_equal(set.group_count, 2);
    assert_true(event_mask_equal(set.groups[0], event_mask_or(event_mask_of(2), event_mask_of(3))));
    assert_true(event_mask_equal(set.groups[1], event_mask_or(event_mask_of(1), event_mask_of(4))));
    assert_refused("{cycles,branches", "is not a group");
    assert_refused("{cycles,{branches}}", "is not a group");
    assert_refused("{cycles}u", "is not a group");
    assert_refused("{cycles}:x", "is not a group");
    assert_refused("{ }", "a group is empty");
    assert_refused("a={cycles,branches}", "without NAME=");
    assert_refused("{cycles,brunches}", "did you mean branches");
    char many[1024] = "";
    for (int i = 0; i <= GROUPS_MAX; i++)
        text_append(many, sizeof many, "{cycles},");
    assert_refused(many, "too many groups");
}

/* The tests of names run on Skylake's table, whatever CPU this is. */
static int force_skylake(void **state)
{
    (void)state;
    pfm_terminate();
    return setenv("LIBPFM_FORCE_PMU", "skx", 1);
}

static int unforce(void **state)
{
    (void)state;
    papi_library_stop();
    return unsetenv("LIBPFM_FORCE_PMU");
}

TEST(derived_presets_become_weights)
{
    int weights[TERMS_MAX];
    assert_true(papi_preset_weights("DERIVED_SUB", "", 2, weights));
    assert_memory_equal(weights, ((int[]){1, -1}), 2 * sizeof(int));
    assert_true(papi_preset_weights("DERIVED_POSTFIX", "N0|N1|2|*|+|N2|4|*|-|", 3, weights));
    assert_memory_equal(weights, ((int[]){1, 2, -4}), 3 * sizeof(int));
    assert_false(papi_preset_weights("DERIVED_POSTFIX", "N0|N1|*|", 2, weights));
    assert_false(papi_preset_weights("DERIVED_POSTFIX", "N0|2|/|", 1, weights));
    assert_false(papi_preset_weights("DERIVED_POSTFIX", "N0|N5|+|", 2, weights));
    assert_false(papi_preset_weights("DERIVED_PS", "", 2, weights));
}

RUN_TESTS(cmocka_unit_test(libpfm4_gives_each_generic_event_the_same_encoding),
          cmocka_unit_test_teardown(a_binding_feeds_a_name_from_another_event, unforce),
          cmocka_unit_test_setup_teardown(bad_lists_are_refused_with_their_cause, force_skylake,
                                          unforce),
          cmocka_unit_test_setup_teardown(raw_codes_masks_modifiers_and_levels, force_skylake,
                                          unforce),
          cmocka_unit_test(a_level_of_a_bound_name_follows_the_binding_and_no_term_takes_a_name),
          cmocka_unit_test_teardown(guest_host_and_precision_mix_with_the_levels, unforce),
          cmocka_unit_test_teardown(each_member_of_a_group_gets_its_modifiers, unforce),
          cmocka_unit_test(derived_presets_become_weights))

/* The papi engine, on a PAPI that reads what it is told to. The guest tests the real one. */
#include <errno.h>
#include <papi.h>
#include <unistd.h>

#include "collect/task/papi_engine.h"
#include "unit.h"

enum { HARDWARE, CLOCK, SLOTS };

static PAPI_component_info_t component;
static long long readings[SLOTS];
static bool frozen; /* the readings stay as they are, even after a reset */
static int read_status;
static int attach_status;
static int sets;
static struct engine engine;

/* These take the place of the library's. */
/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* clang-format off */
int PAPI_is_initialized(void) { return PAPI_LOW_LEVEL_INITED; }
void PAPI_shutdown(void) {}
int PAPI_multiplex_init(void) { return PAPI_OK; }
const PAPI_component_info_t *PAPI_get_component_info(int index) { return &component; }
int PAPI_event_name_to_code(const char *name, int *code) { return PAPI_OK; }
int PAPI_create_eventset(int *set) { *set = ++sets; return PAPI_OK; }
int PAPI_assign_eventset_component(int set, int index) { return PAPI_OK; }
int PAPI_attach(int set, unsigned long tid) { return attach_status; }
int PAPI_set_opt(int option, PAPI_option_t *value) { return PAPI_OK; }
int PAPI_set_multiplex(int set) { return PAPI_OK; }
int PAPI_add_event(int set, int code) { return PAPI_OK; }
int PAPI_start(int set) { assert_int_equal(attach_status, PAPI_OK); return PAPI_OK; }
int PAPI_read(int set, long long *values) { memcpy(values, readings, sizeof readings); return read_status; }
int PAPI_reset(int set) { if (!frozen) memset(readings, 0, sizeof readings); return PAPI_OK; }
int PAPI_stop(int set, long long *values) { return PAPI_OK; }
int PAPI_cleanup_eventset(int set) { return PAPI_OK; }
int PAPI_destroy_eventset(int *set) { sets--; return PAPI_OK; }
/* clang-format on */
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */

static struct counter *start(size_t groups)
{
    struct error error;
    component = (PAPI_component_info_t){.fast_counter_read = 1, .available_domains = PAPI_DOM_USER};
    read_status = attach_status = PAPI_OK;
    frozen = false;
    engine = (struct engine){
        .machine = {.has_pmu = true, .cores.devices = "/nonexistent", .kernel_level = true}};
    engine.plan.slot_count = SLOTS;
    engine.plan.hardware_slots = 1;
    engine.plan.hardware_groups = groups;
    engine.plan.events[EVENT_TASK_CLOCK].terms[0].slot = CLOCK;
    for (size_t i = 0; i < SLOTS; i++)
        engine.plan.slots[i].encoding.for_papi = true;
    assert_true(papi_engine.start(&engine, NULL, &error));
    return papi_engine.attach(&engine, getpid(), 0);
}

static void finish(struct counter *counter)
{
    papi_engine.detach(&engine, counter);
    papi_engine.stop(&engine);
    assert_int_equal(sets, 0);
}

static void assert_reads(struct counter *counter, long long hardware, long long clock,
                         uint64_t value, unsigned quality)
{
    struct count slots[SLOTS];
    readings[HARDWARE] = hardware;
    readings[CLOCK] = clock;
    papi_engine.read(&engine, counter, slots);
    assert_int_equal(slots[HARDWARE].value, value);
    assert_int_equal(slots[HARDWARE].quality, quality);
}

TEST(a_reading_below_the_last_one_or_after_a_failed_one_is_unknown)
{
    struct counter *counter = start(1);
    assert_reads(counter, 500, 10, 500, 0);
    assert_reads(counter, 400, 20, 0, QUALITY_NOT_ATTACHED);
    assert_reads(counter, 450, 30, 50, 0);
    read_status = PAPI_ESYS;
    assert_reads(counter, 600, 40, 0, QUALITY_NOT_SCHEDULED);
    read_status = PAPI_OK;
    assert_reads(counter, 700, 50, 0, QUALITY_NOT_ATTACHED);
    assert_reads(counter, 710, 60, 10, 0);
    finish(counter);
}

TEST(a_multiplexed_reading_is_not_believed_if_it_is_negative_zero_or_a_repeat)
{
    struct counter *counter = start(2);
    assert_reads(counter, 500, SECOND, 500, QUALITY_SCALED);
    frozen = true;
    assert_reads(counter, 500, SECOND, 0, QUALITY_NOT_ATTACHED);
    frozen = false;
    assert_reads(counter, -3, SECOND + 1, 0, QUALITY_NOT_ATTACHED);
    assert_reads(counter, 0, SECOND + 2, 0, QUALITY_NOT_SCHEDULED);
    /* Too short for an estimate. */
    assert_reads(counter, 500, MILLISECOND, 0, QUALITY_NOT_SCHEDULED);
    assert_reads(counter, 0, 0, 0, 0);
    finish(counter);
}

TEST(two_multiplexed_spans_of_the_same_length_are_both_believed)
{
    struct counter *counter = start(2);
    assert_reads(counter, 500, SECOND, 500, QUALITY_SCALED);
    assert_reads(counter, 500, SECOND, 500, QUALITY_SCALED);
    assert_reads(counter, 500, MILLISECOND, 0, QUALITY_NOT_SCHEDULED);
    assert_reads(counter, 500, MILLISECOND, 0, QUALITY_NOT_SCHEDULED);
    finish(counter);
}

TEST(rdpmc_is_off_and_a_set_that_did_not_attach_never_starts)
{
    struct counter *counter = start(1);
    assert_false(component.fast_counter_read);
    assert_true(component.available_domains & PAPI_DOM_KERNEL);
    attach_status = PAPI_EPERM;
    assert_null(papi_engine.attach(&engine, 1, 0));
    assert_int_equal(errno, EACCES);
    finish(counter);
}

/* The guest tests the restart itself, at a change of screen and in its soak. */
TEST(the_engine_asks_for_a_restart_once_papi_remembers_too_many_threads)
{
    struct error error;
    struct counter *counter = start(1);
    size_t attaches = 1;
    for (; !engine.needs_restart && attaches < 10000; attaches++)
        papi_engine.detach(&engine, papi_engine.attach(&engine, 1, 0));
    assert_int_equal(attaches, 4096);
    finish(counter);
    assert_true(papi_engine.start(&engine, NULL, &error));
    assert_false(engine.needs_restart);
    papi_engine.stop(&engine);
}

RUN_TESTS(
    cmocka_unit_test(the_engine_asks_for_a_restart_once_papi_remembers_too_many_threads),

    cmocka_unit_test(a_reading_below_the_last_one_or_after_a_failed_one_is_unknown),
    cmocka_unit_test(a_multiplexed_reading_is_not_believed_if_it_is_negative_zero_or_a_repeat),
    cmocka_unit_test(two_multiplexed_spans_of_the_same_length_are_both_believed),
    cmocka_unit_test(rdpmc_is_off_and_a_set_that_did_not_attach_never_starts))

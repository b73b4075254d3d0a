#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "collect/event_probe.h"
#include "collect/hints.h"
#include "collect/perf_event.h"
#include "sampler/snapshot_queue.h"
#include "unit.h"

TEST(an_interval_is_scaled_by_its_own_share)
{
    struct reading then = {1000000, 9000, 9000};
    assert_count(reading_between(&then, &(struct reading){1000100, 10000, 9250}), 400,
                 QUALITY_SCALED);
    assert_count(reading_between(&then, &(struct reading){1000100, 10000, 10000}), 100, 0);
    assert_count(reading_between(&then, &(struct reading){1000000, 10000, 9000}), 0,
                 QUALITY_NOT_SCHEDULED);
    assert_count(reading_between(&then, &then), 0, 0);
}

TEST(a_very_short_time_on_the_pmu_gives_no_estimate_for_a_long_span)
{
    const struct reading start = {0};
    assert_count(reading_between(&start, &(struct reading){7, SECOND, 5000}), 0,
                 QUALITY_NOT_SCHEDULED);
    assert_count(reading_between(&start, &(struct reading){7, 10000, 5000}), 14, QUALITY_SCALED);
}

TEST(a_reading_lower_than_the_last_is_unknown)
{
    struct reading then = {1000, 50, 50};
    assert_count(reading_between(&then, &(struct reading){999, 60, 60}), 0, QUALITY_NOT_ATTACHED);
    assert_count(reading_between(&then, &(struct reading){2000, 60, 40}), 0, QUALITY_NOT_ATTACHED);
    struct usage before = {0};
    struct usage after = {0};
    usage_set(&before, USAGE_FAULTS, 5);
    usage_set(&after, USAGE_FAULTS, 4);
    assert_count(usage_between(&before, &after, USAGE_FAULTS), 0, QUALITY_NOT_ATTACHED);
}

/* Hands a group's words to the reader through a pipe, as the kernel would through a counter. */
static void add_group(uint64_t enabled, uint64_t running, uint64_t value, struct reading *sum)
{
    uint64_t words[] = {1, enabled, running, value};
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], words, sizeof words), sizeof words);
    assert_true(perf_event_add_group(ends[0], 1, sum));
    close(ends[0]);
    close(ends[1]);
}

TEST(the_kinds_of_core_of_a_hybrid_cpu_add_up_unscaled)
{
    struct reading sum = {0};
    add_group(1000000, 300000, 900, &sum);
    add_group(1000002, 700000, 700, &sum);
    assert_count(reading_between(&(struct reading){0}, &sum), 1600, 0);
}

TEST(sudo_is_never_advised_without_a_pmu)
{
    static struct run run = {.event_count = 1, .events = {{.quality = QUALITY_UNSUPPORTED}}};
    struct pmu_support machine = {.open_errno = EACCES, .paranoid = 3};
    hint_on_run(&machine, &(struct run_limits){"pmctop", false, "", true, true}, &run);
    assert_contains(run.notices[0].text, "no PMU");
    for (size_t i = 0; i < run.notice_count; i++) {
        char line[NOTICE_SIZE];
        notice_format(line, &run.notices[i]);
        assert_null(strstr(line, "sudo"));
    }
}

TEST(a_sum_with_an_unknown_part_is_a_lower_bound)
{
    struct count sum = {0};
    count_add(&sum, (struct count){0, QUALITY_DENIED});
    assert_count(sum, 0, QUALITY_DENIED);
    count_add(&sum, (struct count){0});
    assert_count(sum, 0, QUALITY_DENIED);
    count_add(&sum, (struct count){5, QUALITY_SCALED});
    assert_count(sum, 5, QUALITY_SCALED | QUALITY_PARTIAL);

    struct count low = {3, QUALITY_PARTIAL};
    assert_count(count_best(low, (struct count){2, 0}), 2, 0);
    assert_count(count_best(low, (struct count){4, QUALITY_PARTIAL}), 4, QUALITY_PARTIAL);
    assert_count(count_best(low, (struct count){0, QUALITY_DENIED}), 3, QUALITY_PARTIAL);
}

TEST(a_full_queue_drops_snapshots_and_says_so)
{
    struct snapshot_queue queue;
    struct error error;
    assert_true(snapshot_queue_init(&queue, &error));
    for (int i = 0; i < QUEUE_SNAPSHOTS_MAX + 7; i++)
        assert_int_equal(snapshot_queue_post(&queue, fake_snapshot(), false),
                         i < QUEUE_SNAPSHOTS_MAX);
    assert_true(snapshot_queue_post(&queue, fake_snapshot(), true));
    for (int i = 0; i <= QUEUE_SNAPSHOTS_MAX; i++) {
        struct snapshot *snapshot = snapshot_queue_take(&queue);
        assert_int_equal(snapshot->lost.snapshots, i == QUEUE_SNAPSHOTS_MAX ? 7 : 0);
        snapshot_release(snapshot);
    }
    assert_null(snapshot_queue_take(&queue));
    snapshot_queue_destroy(&queue);
}

static enum { PMU_USUAL, PMU_INSISTS_ON_EXCLUDE_GUEST, PMU_REFUSES_EXCLUDE_GUEST } fake_pmu;

/* This takes the place of the C library's function, and answers as perf_event_open would. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attr = va_arg(arguments, const struct perf_event_attr *);
    va_end(arguments);
    if (fake_pmu == PMU_INSISTS_ON_EXCLUDE_GUEST && !attr->exclude_guest)
        errno = EOPNOTSUPP;
    else if (fake_pmu == PMU_REFUSES_EXCLUDE_GUEST && (attr->exclude_guest || attr->exclude_host))
        errno = EINVAL;
    else
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    return -1;
}

static void assert_cycles_get(unsigned vm_modes, const char *reason)
{
    struct pmu_support support = {.has_pmu = true, .host_only = perf_event_must_exclude_guest()};
    struct event cycles = {0};
    struct run_event described = {0};
    *event_use_one_counter(&cycles) = (struct encoding){.hardware = true, .vm_modes = vm_modes};
    assert_int_equal(event_probe_try(&support, &cycles, &described), !*reason);
    assert_string_equal(described.reason, reason);
}

TEST(cycles_open_whether_the_pmu_insists_on_exclude_guest_or_refuses_it)
{
    fake_pmu = PMU_USUAL;
    assert_cycles_get(VM_GUEST, "");
    fake_pmu = PMU_INSISTS_ON_EXCLUDE_GUEST;
    assert_cycles_get(0, "");
    assert_cycles_get(VM_HOST, "");
    assert_cycles_get(VM_GUEST, "this PMU does not count inside guests");
    fake_pmu = PMU_REFUSES_EXCLUDE_GUEST;
    assert_cycles_get(0, "");
    assert_cycles_get(VM_HOST, "this PMU cannot tell a guest from its host");
    assert_cycles_get(VM_GUEST, "this PMU cannot tell a guest from its host");
}

RUN_TESTS(cmocka_unit_test(cycles_open_whether_the_pmu_insists_on_exclude_guest_or_refuses_it),
          cmocka_unit_test(a_very_short_time_on_the_pmu_gives_no_estimate_for_a_long_span),
          cmocka_unit_test(an_interval_is_scaled_by_its_own_share),
          cmocka_unit_test(a_reading_lower_than_the_last_is_unknown),
          cmocka_unit_test(the_kinds_of_core_of_a_hybrid_cpu_add_up_unscaled),
          cmocka_unit_test(sudo_is_never_advised_without_a_pmu),
          cmocka_unit_test(a_sum_with_an_unknown_part_is_a_lower_bound),
          cmocka_unit_test(a_full_queue_drops_snapshots_and_says_so))

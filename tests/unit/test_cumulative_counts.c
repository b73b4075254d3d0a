#include "model/cumulative_counts.h"
#include "unit.h"

struct bench {
    struct model model;
    struct cumulative_counts cumulative;
    struct result result;
};

static void publish(struct bench *bench, struct snapshot *snapshot)
{
    struct column cpu = column_named("cpu");
    struct query query = {GROUP_COMMAND, .order = column_order(&cpu, false, 0)};
    fake_publish(&bench->model, snapshot);
    query_run(&bench->model, &query, &bench->result);
    cumulative_counts_add(&bench->cumulative, &bench->result);
}

/* -1 if there is no such group. With NULL, those of all. */
static int64_t instructions_of(const struct bench *bench, const char *label)
{
    int64_t sum = -1;
    for (size_t i = 0; i < bench->cumulative.groups.length; i++) {
        const struct cumulative_group *group = bench->cumulative.groups.items[i];
        if (!label || strcmp(group->label, label) == 0)
            sum = MAX(sum, 0) + (int64_t)group->events[FAKE_INSTRUCTIONS].count;
    }
    return sum;
}

static void finish(struct bench *bench)
{
    cumulative_counts_free(&bench->cumulative);
    result_free(&bench->result);
    model_free(&bench->model);
}

TEST(a_flood_of_names_is_summed_and_leaves_room_for_the_busy)
{
    struct bench bench = {new_model(), .cumulative = {FAKE_EVENTS, .limit = 100}};
    for (pid_t pid = 1; pid <= 10000;) {
        struct snapshot *snapshot = fake_snapshot();
        for (int i = 0; i < 500; i++, pid++) {
            char name[16];
            text_format(name, sizeof name, "n%d", pid);
            fake_row(snapshot, pid, name, pid == 9000 ? 50 : pid > 5000, 1, 1);
        }
        snapshot->total[FAKE_INSTRUCTIONS].value += 3;
        publish(&bench, snapshot);
    }
    assert_int_equal(bench.cumulative.named_groups, 76);
    assert_int_equal(instructions_of(&bench, "n9000"), 1);
    assert_int_equal(instructions_of(&bench, "[other]"), 10000 - 76);
    assert_int_equal(instructions_of(&bench, "[unattributed]"), 60);
    assert_int_equal(instructions_of(&bench, NULL), 10060);

    struct snapshot *later = fake_snapshot();
    later->duration = HOUR;
    fake_row(later, 1, "n1", 1, 5, 1);
    publish(&bench, later);
    assert_int_equal(bench.cumulative.named_groups, 49);
    assert_int_equal(instructions_of(&bench, "n1"), 6);
    assert_int_equal(instructions_of(&bench, "[other]"), 10000 - 76);
    finish(&bench);
}

TEST(names_that_read_the_same_are_one_and_an_unknown_count_has_no_value)
{
    struct bench bench = {new_model(), .cumulative = {FAKE_EVENTS, .limit = 100}};
    struct snapshot *snapshot = fake_snapshot();
    fake_row(snapshot, 1, "a\xff", 2, 1, 1)->counts[FAKE_MISSES].quality = QUALITY_DENIED;
    fake_row(snapshot, 2, "a\xfe", 1, 2, 1)->counts[FAKE_MISSES].quality = QUALITY_DENIED;
    publish(&bench, snapshot);
    const struct cumulative_group *group = bench.cumulative.groups.items[0];
    assert_int_equal(bench.cumulative.named_groups, 1);
    assert_int_equal(instructions_of(&bench, "a\xef\xbf\xbd"), 3);
    assert_true(event_mask_has(group->known, FAKE_CYCLES));
    assert_false(event_mask_has(group->known, FAKE_MISSES));
    assert_int_equal(group->events[FAKE_MISSES].uncounted, 30 * MILLISECOND);
    assert_int_equal(group->events[FAKE_CYCLES].uncounted, 0);
    assert_true(coverage_share(&bench.cumulative.latest, FAKE_MISSES, COVERAGE_UNKNOWN) == 1);
    finish(&bench);
}

/* In milliseconds, or -1 if there is no such series. */
static int64_t wait_of(const struct bench *bench, const char *waiter, const char *label)
{
    const struct cumulative_group *group = map_get(&bench->cumulative.by_key, text_hash(waiter));
    for (size_t i = 0; group && i < group->runners.length; i++) {
        const struct cumulative_runner *runner = group->runners.items[i];
        if (strcmp(runner->label, label) == 0)
            return (int64_t)runner->time / MILLISECOND;
    }
    return -1;
}

/* The first row waits for a new process, which has no row. */
static void add_wait(struct snapshot *snapshot, const char *name, uint64_t milliseconds)
{
    struct entity *waiter = rows_at(&snapshot->processes, 0)->entity;
    struct entity fields = entity_fields(waiter);
    fields.name = name;
    struct entity *runner = entity_new_process(&fields);
    contention_add(&snapshot->contention, waiter, runner, milliseconds * MILLISECOND);
    entity_release(runner);
}

TEST(waits_are_summed_by_group_and_their_series_are_bounded)
{
    struct bench bench = {new_model(), .cumulative = {FAKE_EVENTS, .limit = 8}};
    struct snapshot *snapshot = fake_snapshot();
    fake_row(snapshot, 1, "db", 50, 1, 1);
    add_wait(snapshot, "db", 7);
    add_wait(snapshot, "brief", 3);
    add_wait(snapshot, "[self]", 20);
    for (int i = 0; i < 100; i++) {
        char name[16];
        text_format(name, sizeof name, "n%d", i);
        add_wait(snapshot, "cc1", 2);
        add_wait(snapshot, name, 10);
    }
    publish(&bench, snapshot);
    assert_int_equal(bench.cumulative.named_runners, 6);
    assert_int_equal(wait_of(&bench, "db", "cc1"), 200);
    assert_int_equal(wait_of(&bench, "db", "[self]"), 7);
    assert_int_equal(wait_of(&bench, "db", "brief"), -1);
    assert_int_equal(wait_of(&bench, "db", "[other]"), 3 + 20 + 95 * 10);

    struct snapshot *later = fake_snapshot();
    later->duration = HOUR;
    fake_row(later, 1, "db", 50, 1, 1);
    add_wait(later, "cc1", 1);
    publish(&bench, later);
    assert_int_equal(bench.cumulative.named_runners, 1);
    assert_int_equal(wait_of(&bench, "db", "cc1"), 201);
    finish(&bench);
}

RUN_TESTS(cmocka_unit_test(waits_are_summed_by_group_and_their_series_are_bounded),
          cmocka_unit_test(a_flood_of_names_is_summed_and_leaves_room_for_the_busy),
          cmocka_unit_test(names_that_read_the_same_are_one_and_an_unknown_count_has_no_value))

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

RUN_TESTS(cmocka_unit_test(a_flood_of_names_is_summed_and_leaves_room_for_the_busy),
          cmocka_unit_test(names_that_read_the_same_are_one_and_an_unknown_count_has_no_value))

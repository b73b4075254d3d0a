#include "data/cgroup_name.h"
#include "model/history_cursor.h"
#include "model/totals.h"
#include "tui/cost_meter.h"
#include "unit.h"
#include "view/value_format.h"

static void assert_order(const struct model *model, const char *sort, bool reverse,
                         const char *expected)
{
    struct column column = column_named(sort);
    struct result result = {0};
    char names[64] = "";
    query_run(model, &(struct query){.order = column_order(&column, reverse, 1)}, &result);
    for (size_t i = 0; i < result.length; i++)
        text_append(names, sizeof names, "%s%s", i ? " " : "", result.entries[i].row->entity->name);
    assert_string_equal(names, expected);
    result_free(&result);
}

TEST(the_worst_come_first_and_unknowns_last_either_way)
{
    struct model model = new_model();
    struct snapshot *snapshot = fake_snapshot();
    fake_row(snapshot, 1, "fast", 90, 3000, 1000);
    fake_row(snapshot, 2, "Slow", 50, 200, 1000);
    fake_row(snapshot, 3, "brief", 0, 1, 100);
    fake_row(snapshot, 4, "hidden", 99, 0, 0)->counts[FAKE_INSTRUCTIONS].quality = QUALITY_DENIED;
    fake_publish(&model, snapshot);
    assert_order(&model, "IPC", false, "Slow fast brief hidden");
    assert_order(&model, "ipc", true, "fast Slow brief hidden");
    assert_order(&model, "instructions-per-sec", false, "fast Slow brief hidden");
    assert_order(&model, "instructions", true, "brief Slow fast hidden");
    assert_order(&model, "cpu", false, "hidden fast Slow brief");
    assert_order(&model, "command", false, "brief fast hidden Slow");
    model_free(&model);
}

static bool matches(const char *text, struct entity *task)
{
    struct filter filter = {0};
    text_copy(filter.text, sizeof filter.text, text);
    struct matcher *matcher = matcher_new(&filter, GROUP_PROCESS, 0);
    bool found = matcher_test(matcher, &(struct row){.entity = task});
    matcher_free(matcher);
    return found;
}

TEST(the_filter_language)
{
    struct entity task = {.pid = 412,
                          .tid = 415,
                          .uid = 113,
                          .name = "Postgres",
                          .user = "dba",
                          .cmdline = "pg -D /srv/77",
                          .cgroup = "/system.slice/db.service",
                          .program = "orders.pl",
                          .container = "shop/web"};
    static const char *const matching[] = {"",         "gres",         "POSTGRES srv",
                                           "412",      "415",          "77",
                                           "x|pg",     "!x",           "!x|y",
                                           "pid:412",  "pid:1|412",    "user:DB",
                                           "user:113", "cgroup:slice", "pid:",
                                           "!",        "pg|",          "!user:root",
                                           "orders",   "program:.pl",  "container:shop/",
                                           "re:^post", "x|re:x|s$",    "user:re:^d.a$",
                                           "re:",      "re:("};
    static const char *const others[] = {
        "x",        "postgres x", "41",          "!pg",        "!x|pg",        "pid:77",
        "pid:41",   "user:pg",    "dba",         "cgroup:srv", "program:gres", "container:db",
        "re:^gres", "!re:s$",     "user:re:^pg", "re::x",      "cpu>5"};
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        if (!matches(matching[i], &task))
            fail_msg("'%s' should match", matching[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (matches(others[i], &task))
            fail_msg("'%s' should not match", others[i]);
}

TEST(the_cost_leaves_out_the_start_and_the_work_of_keys)
{
    static const int64_t milliseconds[] = {90, 1, 3, 50, 40, 2, 2};
    struct model model = new_model();
    struct cost_meter meter = {0};
    for (size_t i = 0; i < COUNT_OF(milliseconds); i++) {
        struct snapshot *snapshot = fake_snapshot();
        snapshot->cost.cpu_time = milliseconds[i] * MILLISECOND;
        if (i == 3)
            cost_meter_skip(&meter, &model.ring);
        fake_publish(&model, snapshot);
        cost_meter_update(&meter, &model.ring);
        assert_int_equal(meter.duration > 0, i > 0);
        if (i >= 2)
            assert_float_equal((meter.cpu_time / meter.duration), 0.002, 0.00005);
    }
    model_free(&model);
}

TEST(the_ring_is_bounded_in_time_and_in_bytes)
{
    uint64_t seed = 3;
    struct ring ring = {30 * SECOND, 40000, .length = 0};
    for (int i = 0; i < 2000; i++) {
        struct snapshot *snapshot = fake_snapshot();
        snapshot->time = i;
        for (pid_t rows = i < 100 ? 0 : (pid_t)random_below(&seed, 40); rows > 0; rows--)
            fake_row(snapshot, rows, "name", 1, 1, 1);
        ring_push(&ring, snapshot);
        size_t bytes = 0;
        for (size_t age = 0; age < ring.length; age++) {
            assert_int_equal(ring_at(&ring, age)->time, i - (int)age);
            bytes += snapshot_bytes(ring_at(&ring, age));
        }
        assert_true(bytes <= ring.max_bytes);
        if (i < 100)
            assert_int_equal(ring.length, MIN(i + 1, 30));
    }
    assert_in_range(ring.length, 2, 29);
    ring_free(&ring);
}

TEST(a_ratio_of_totals_is_the_ratio_of_the_sums)
{
    struct model model = new_model();
    struct history_cursor paused = {0};
    for (uint64_t i = 0; i < 2; i++) {
        struct snapshot *snapshot = fake_snapshot();
        fake_row(snapshot, 1, i ? "after" : "before", 50, i ? 100 : 900, i ? 900 : 100);
        fake_publish(&model, snapshot);
        if (i == 0)
            history_cursor_pause(&paused, &model);
    }
    struct column ipc = column_named("ipc");
    const struct row *row = snapshot_find(model.totals->sum, 1, true, NULL);
    assert_string_equal(row->entity->name, "after");
    assert_float_equal(metric_evaluate(&ipc.metric, row->counts, 2 * SECOND).number, 1, 1e-6);
    assert_int_equal(model.totals->sum->duration, 2 * SECOND);
    assert_count(snapshot_find(paused.model.totals->sum, 1, false, NULL)->counts[FAKE_CYCLES], 100,
                 0);
    history_cursor_free(&paused);
    model_free(&model);
}

TEST(totals_drop_the_least_busy_exited_tasks_and_still_reconcile)
{
    struct model model = new_model();
    struct snapshot *snapshot = fake_snapshot();
    for (pid_t pid = 1; pid <= TOTALS_EXITED_MAX + 10; pid++)
        fake_row(snapshot, pid, "name", pid == 5 ? 50 : 1, 7, 7)->exited = pid != 6;
    fake_publish(&model, snapshot);
    assert_true(model.totals->sum->processes.length <= TOTALS_EXITED_MAX);
    assert_non_null(snapshot_find(model.totals->sum, 5, false, NULL));
    assert_non_null(snapshot_find(model.totals->sum, 6, false, NULL));

    struct column cpu = column_named("cpu");
    struct result result = {0};
    query_run(&model, &(struct query){.totals = true, .order = column_order(&cpu, false, 0)},
              &result);
    assert_true(result.shows_unattributed);
    assert_true(snapshot_lacks_subtree(result.snapshot, result.entries[0].row->entity));
    struct target_counts sum;
    const struct target gone = {rows_entity(&snapshot->processes, 0), GROUP_PROCESS, false};
    result_sum(&result, &gone, model.run, &sum);
    assert_count(sum.counts[FAKE_CYCLES], 0, QUALITY_PARTIAL);
    assert_int_equal(result.length + model.totals->sum->lost.tasks, TOTALS_EXITED_MAX + 10);
    assert_count(result.unattributed[FAKE_CYCLES], 7 * model.totals->sum->lost.tasks, 0);
    char losses[NOTICE_SIZE];
    format_losses(losses, sizeof losses, model.totals->sum);
    assert_string_equal(losses, "5009 exited processes not listed");
    result_free(&result);
    model_free(&model);
}

TEST(what_estimated_rows_leave_of_an_exact_total_is_an_estimate_without_a_line)
{
    struct model model = new_model();
    struct snapshot *snapshot = fake_snapshot();
    struct result result = {0};
    struct column cpu = column_named("cpu");
    fake_row(snapshot, 1, "name", 10, 990, 7)->counts[FAKE_INSTRUCTIONS].quality = QUALITY_SCALED;
    snapshot->total[FAKE_INSTRUCTIONS].value = 1000;
    fake_publish(&model, snapshot);
    query_run(&model, &(struct query){.order = column_order(&cpu, false, 0)}, &result);
    assert_count(result.total[FAKE_INSTRUCTIONS], 1000, 0);
    assert_count(result.unattributed[FAKE_INSTRUCTIONS], 10, QUALITY_SCALED);
    assert_false(result.shows_unattributed);
    result_free(&result);
    model_free(&model);
}

TEST(a_history_has_zeros_for_idle_intervals_and_none_from_another_task)
{
    struct model model = new_model();
    for (pid_t i = 0; i < 4; i++) {
        struct snapshot *snapshot = fake_snapshot();
        snapshot->time = (i + 1) * SECOND;
        if (i != 2)
            fake_row(snapshot, i == 0 ? 8 : 9, "name", 10 * (uint64_t)i, 1, 1)->entity->start_time =
                1500 * MILLISECOND;
        fake_publish(&model, snapshot);
    }
    struct column cpu = column_named("cpu");
    struct value values[5];
    struct entity *task = snapshot_find(ring_at(&model.ring, 0), 9, false, NULL)->entity;
    struct metric_history series = column_history(&cpu, (struct target){.entity = task});
    assert_int_equal(metric_history_fill(&model, &series, values, 5), 3);
    assert_float_equal(values[2].number, 10, 1e-6);
    assert_float_equal(values[3].number, 0, 1e-6);
    assert_float_equal(values[4].number, 30, 1e-6);
    model_free(&model);
}

TEST(sums_by_command_stay_whole_when_totals_drop_rows)
{
    struct model model = new_model();
    for (pid_t round = 0; round < 3; round++) {
        struct snapshot *snapshot = fake_snapshot();
        for (pid_t i = 1; i <= TOTALS_EXITED_MAX; i++)
            fake_row(snapshot, round * TOTALS_EXITED_MAX + i, i % 4 ? "cc" : "as", 1, 7, 7)
                ->exited = true;
        fake_publish(&model, snapshot);
    }
    struct column cpu = column_named("cpu");
    struct result result = {0};
    struct query query = {GROUP_COMMAND, .totals = true, .order = column_order(&cpu, false, 0)};
    query_run(&model, &query, &result);
    assert_int_equal(result.length, 2);
    assert_false(result.shows_unattributed);
    assert_int_equal(result.entries[0].row->processes, 3 * TOTALS_EXITED_MAX / 4 * 3);
    assert_count(result.entries[1].row->counts[FAKE_CYCLES], 7 * 3 * TOTALS_EXITED_MAX / 4, 0);
    result_free(&result);
    model_free(&model);
}

TEST(a_sum_for_whose_dropped_rows_there_was_no_room_is_partial)
{
    struct model model = new_model();
    pid_t pid = 0;
    for (int round = 0; round < 3; round++) {
        struct snapshot *snapshot = fake_snapshot();
        for (int i = 0; i < TOTALS_EXITED_MAX; i++) {
            char name[NAME_SIZE];
            text_format(name, sizeof name, "n%d", ++pid);
            fake_row(snapshot, pid, name, 2, 7, 7)->exited = true;
        }
        /* It is among the least busy, and so is dropped. */
        if (round == 2)
            fake_row(snapshot, ++pid, "late", 1, 7, 7)->exited = true;
        fake_publish(&model, snapshot);
    }
    struct snapshot *snapshot = fake_snapshot();
    fake_row(snapshot, ++pid, "late", 90, 7, 7);
    fake_publish(&model, snapshot);
    struct column cpu = column_named("cpu");
    struct result result = {0};
    struct query query = {GROUP_COMMAND, .totals = true, .order = column_order(&cpu, false, 0)};
    query_run(&model, &query, &result);
    assert_string_equal(result.entries[0].row->entity->name, "late");
    assert_count(result.entries[0].row->counts[FAKE_CYCLES], 7, QUALITY_PARTIAL);
    result_free(&result);
    model_free(&model);
}

TEST(a_dropped_process_with_two_names_is_one_process_of_its_user)
{
    struct model model = new_model();
    struct snapshot *snapshot = fake_snapshot();
    struct snapshot *earlier = fake_snapshot();
    for (pid_t pid = 1; pid <= TOTALS_EXITED_MAX + 10; pid++) {
        fake_row(earlier, pid, "sh", 1, 7, 7);
        fake_row(snapshot, pid, "cc", 1, 7, 7)->exited = true;
    }
    fake_publish(&model, earlier);
    fake_publish(&model, snapshot);
    struct column cpu = column_named("cpu");
    struct result result = {0};
    struct query query = {GROUP_USER, .totals = true, .order = column_order(&cpu, false, 0)};
    query_run(&model, &query, &result);
    assert_int_equal(result.entries[0].row->processes, TOTALS_EXITED_MAX + 10);
    result_free(&result);
    model_free(&model);
}

TEST(after_a_gap_the_totals_of_all_who_lived_then_are_partial)
{
    struct model model = new_model();
    for (pid_t pid = 1; pid <= 4; pid++) {
        struct snapshot *snapshot = fake_snapshot();
        snapshot->time = pid * SECOND;
        if (pid == 2)
            snapshot->lost.snapshots = 1;
        else
            fake_row(snapshot, pid, "name", 1, 7, 7)->entity->start_time =
                pid == 4 ? 3 * SECOND : 1;
        fake_publish(&model, snapshot);
    }
    assert_count(snapshot_find(model.totals->sum, 1, false, NULL)->counts[FAKE_CYCLES], 7,
                 QUALITY_PARTIAL);
    assert_count(snapshot_find(model.totals->sum, 3, false, NULL)->counts[FAKE_CYCLES], 7,
                 QUALITY_PARTIAL);
    struct history_cursor paused = {0};
    history_cursor_pause(&paused, &model);
    assert_count(snapshot_find(paused.model.totals->sum, 4, false, NULL)->counts[FAKE_CYCLES], 7,
                 0);
    history_cursor_free(&paused);
    model_free(&model);
}

TEST(a_cgroup_reads_as_its_unit_or_container)
{
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
    static const char *const cases[][2] = {
        {"/system.slice/postgresql@15\\x2dmain.service", "postgresql@15-main.service"},
        {"/user.slice/user@0.service/app.slice/tmux.scope", "tmux.scope"},
        {"/system.slice/a.service/workers", "a.service/workers"},
        {"/kubepods.slice/cri-containerd-" ID ".scope", "0123456789ab"},
        {"/docker/" ID "/init", "0123456789ab/init"},
        {"/batch/job7", "/batch/job7"},
        {"/", "/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char unit[128];
        cgroup_short_name(unit, cases[i][0]);
        assert_string_equal(unit, cases[i][1]);
    }
}

#define CONTAINER_ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct row *add_in_container(struct snapshot *snapshot, pid_t pid, const char *cgroup,
                                    const char *container)
{
    struct row *row = fake_row(snapshot, pid, "app", 1, 1, 1);
    struct entity fields = entity_fields(row->entity);
    fields.cgroup = cgroup;
    fields.container = container;
    struct entity *process = entity_new_process(&fields);
    entity_release(row->entity);
    row->entity = process;
    return row;
}

TEST(a_late_name_reaches_the_totals_of_that_container_alone)
{
    struct model model = new_model();
    struct snapshot *snapshot = fake_snapshot();
    struct row *early = add_in_container(snapshot, 1, "/docker/" CONTAINER_ID "/a", NULL);
    struct entity *thread = NULL;
    early->split = true;
    rows_add(&snapshot->threads, entity_update_thread(&thread, early->entity, 9, 9, 0, "worker"));
    entity_release(thread);
    add_in_container(snapshot, 2, "/user@1000.service/docker-" CONTAINER_ID ".scope", NULL);
    fake_publish(&model, snapshot);
    snapshot = fake_snapshot();
    add_in_container(snapshot, 3, "/docker/" CONTAINER_ID, "web");
    fake_publish(&model, snapshot);

    const struct snapshot *sum = model.totals->sum;
    assert_string_equal(rows_find(&sum->processes, 1)->entity->cgroup_title, "web/a");
    assert_string_equal(rows_find(&sum->processes, 1)->entity->unit, "0123456789ab/a");
    assert_string_equal(rows_find(&sum->threads, 9)->entity->container, "web");
    assert_string_equal(rows_find(&sum->threads, 9)->entity->name, "worker");
    assert_string_equal(rows_find(&sum->processes, 2)->entity->container, "0123456789ab");
    model_free(&model);
}

RUN_TESTS(
    cmocka_unit_test(a_late_name_reaches_the_totals_of_that_container_alone),
    cmocka_unit_test(what_estimated_rows_leave_of_an_exact_total_is_an_estimate_without_a_line),
    cmocka_unit_test(a_dropped_process_with_two_names_is_one_process_of_its_user),
    cmocka_unit_test(a_sum_for_whose_dropped_rows_there_was_no_room_is_partial),
    cmocka_unit_test(after_a_gap_the_totals_of_all_who_lived_then_are_partial),
    cmocka_unit_test(sums_by_command_stay_whole_when_totals_drop_rows),
    cmocka_unit_test(a_cgroup_reads_as_its_unit_or_container),
    cmocka_unit_test(the_worst_come_first_and_unknowns_last_either_way),
    cmocka_unit_test(the_filter_language),
    cmocka_unit_test(the_cost_leaves_out_the_start_and_the_work_of_keys),
    cmocka_unit_test(the_ring_is_bounded_in_time_and_in_bytes),
    cmocka_unit_test(a_ratio_of_totals_is_the_ratio_of_the_sums),
    cmocka_unit_test(totals_drop_the_least_busy_exited_tasks_and_still_reconcile),
    cmocka_unit_test(a_history_has_zeros_for_idle_intervals_and_none_from_another_task))

#include "analysis/timeline.h"
#include "model/history_cursor.h"
#include "unit.h"

/* An interval in which process 7 uses this much CPU, or with 0 does not run. */
static struct snapshot *snapshot_at(int64_t second, uint64_t cpu_percent)
{
    struct snapshot *snapshot = fake_snapshot();
    snapshot->time = second * SECOND;
    if (cpu_percent)
        fake_row(snapshot, 7, "name", cpu_percent, 1, 1)->entity->start_time = 1500 * MILLISECOND;
    return snapshot;
}

static void assert_plot(const struct model *model, struct entity *task, int64_t step,
                        const char *expected)
{
    struct column cpu = column_named("cpu");
    struct metric_history series = column_history(&cpu, (struct target){.entity = task});
    struct value values[32];
    char plot[32] = "";
    metric_history_plot(model, &series, step, values, strlen(expected));
    for (size_t i = 0; expected[i]; i++)
        text_append(plot, sizeof plot, quality_known(values[i].quality) ? "%.0f" : " ",
                    values[i].number / 10);
    assert_string_equal(plot, expected);
}

TEST(a_plot_has_gaps_outside_a_life_and_for_dropped_snapshots_and_keeps_peaks)
{
    struct model model = new_model();
    fake_publish(&model, snapshot_at(1, 0));
    fake_publish(&model, snapshot_at(2, 10));
    struct entity *task = snapshot_find(ring_at(&model.ring, 0), 7, false, NULL)->entity;
    fake_publish(&model, snapshot_at(3, 0));
    struct snapshot *snapshot = snapshot_at(6, 90);
    snapshot->lost.snapshots = 2;
    fake_publish(&model, snapshot);
    snapshot = snapshot_at(8, 40);
    snapshot->duration = 2 * SECOND;
    fake_publish(&model, snapshot);
    snapshot = snapshot_at(9, 30);
    rows_at(&snapshot->processes, 0)->exited = true;
    fake_publish(&model, snapshot);
    fake_publish(&model, snapshot_at(10, 0));
    assert_plot(&model, task, SECOND, "  10  9223 ");
    assert_plot(&model, task, 4 * SECOND, " 193");
    model_free(&model);
}

TEST(a_wall_clock_that_jumps_makes_no_gap)
{
    struct model model = new_model();
    fake_publish(&model, snapshot_at(2, 10));
    fake_publish(&model, snapshot_at(5000, 20));
    assert_plot(&model, snapshot_find(ring_at(&model.ring, 0), 7, false, NULL)->entity, SECOND,
                " 12");
    model_free(&model);
}

TEST(a_moment_stays_on_its_snapshot_until_the_ring_drops_that)
{
    struct model model = new_model();
    struct history_cursor cursor = {0};
    model.ring.max_span = 4 * SECOND;
    for (uint64_t i = 1; i <= 4; i++)
        fake_publish(&model, snapshot_at((int64_t)i, i));
    history_cursor_go(&cursor, &model, 2);
    model.ring.held = true;
    for (uint64_t i = 5; i <= 40; i++)
        fake_publish(&model, snapshot_at((int64_t)i, i));
    history_cursor_follow(&cursor, &model, true);
    const struct model *past = history_cursor_model(&cursor, &model);
    assert_int_equal(ring_at(&past->ring, 0)->time, 2 * SECOND);
    assert_count(past->totals->sum->total[FAKE_CLOCK], 30 * MILLISECOND, 0);

    model.ring.held = false;
    fake_publish(&model, snapshot_at(41, 1));
    history_cursor_follow(&cursor, &model, false);
    assert_int_equal(ring_at(&past->ring, 0)->time, 38 * SECOND);
    history_cursor_go(&cursor, &model, 41);
    assert_ptr_equal(history_cursor_model(&cursor, &model), &model);
    model_free(&model);
}

TEST(a_timeline_fits_any_width_and_leads_to_the_peak_of_each_spike)
{
    struct model model = new_model();
    struct column cpu = column_named("cpu");
    static struct timeline timeline;
    for (int64_t i = 1; i <= 600; i++) {
        uint64_t extra = 200U * (i == 500) + 150U * (i >= 100 && i < 130) + 10U * (i == 117);
        fake_publish(&model, snapshot_at(i, 100 + (uint64_t)i % 7 + extra));
    }
    for (size_t width = 20; width < 600; width++) {
        timeline_fill(&timeline, &model.ring, &cpu.metric, width, 20);
        assert_in_range(timeline.length, 10, MIN(width, (size_t)TIMELINE_MAX));
        assert_int_equal(timeline_next_spike(&timeline, 600, false), 500);
        assert_int_equal(timeline_next_spike(&timeline, 500, false), 117);
        assert_int_equal(timeline_next_spike(&timeline, 117, false), 0);
        assert_int_equal(timeline_next_spike(&timeline, 117, true), 500);
        assert_true(timeline.spans[timeline_find(&timeline, 500)].spike);
    }
    model_free(&model);
}

TEST(a_short_interval_makes_neither_a_spike_nor_a_dip_on_the_timeline)
{
    struct model model = new_model();
    struct column cpu = column_named("cpu");
    static struct timeline timeline;
    for (int64_t i = 1; i <= 9; i++) {
        struct snapshot *snapshot = snapshot_at(i, i == 3 ? 1 : i == 6 ? 3 : 100);
        snapshot->duration = i == 3 || i == 6 ? SECOND / 100 : SECOND;
        fake_publish(&model, snapshot);
    }
    timeline_fill(&timeline, &model.ring, &cpu.metric, 20, 20);
    assert_int_equal(timeline.length, 9);
    for (size_t i = 0; i < timeline.length; i++)
        assert_in_range(timeline.spans[i].value.number + 0.5, 100, 102);
    model_free(&model);
}

RUN_TESTS(
    cmocka_unit_test(a_short_interval_makes_neither_a_spike_nor_a_dip_on_the_timeline),
    cmocka_unit_test(a_plot_has_gaps_outside_a_life_and_for_dropped_snapshots_and_keeps_peaks),
    cmocka_unit_test(a_wall_clock_that_jumps_makes_no_gap),
    cmocka_unit_test(a_moment_stays_on_its_snapshot_until_the_ring_drops_that),
    cmocka_unit_test(a_timeline_fits_any_width_and_leads_to_the_peak_of_each_spike))

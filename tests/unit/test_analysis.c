#include <math.h>
#include <stdlib.h>

#include "analysis/compare.h"
#include "recording.h"

/* Within 3% of a number. */
static uint64_t about(uint64_t *seed, uint64_t number)
{
    return number * (970 + random_below(seed, 61)) / 1000;
}

/* Studies the process with PID 1 and, if there is one, that with PID 2. */
static void examine(struct side *side, const struct recording *recording,
                    const struct metric *metric)
{
    struct error error;
    struct reader *reader = recording_read(recording);
    struct analysis *analysis = &side->analysis;
    assert_true(summary_run(&side->summary, reader, &error));
    const struct rows *processes = &side->summary.model.totals->sum->processes;
    for (; analysis->length < processes->length; analysis->length++)
        analysis->targets[analysis->length].entity = rows_at(processes, analysis->length)->entity;
    analysis->metrics[analysis->metric_count++] = metric;
    analysis->min_cpu = 1;
    analysis->finds_slowdowns = true;
    assert_true(analysis_run(analysis, &side->summary, reader, &error));
    reader_close(reader);
}

static void forget(struct side *side)
{
    analysis_free(&side->analysis);
    summary_free(&side->summary);
    memset(side, 0, sizeof *side);
}

TEST(each_fall_of_a_long_recording_is_found_once_with_its_suspect)
{
    static struct side side;
    static const int onsets[] = {100, 580, 700, 1790};
    struct column ipc = column_named("ipc");
    struct recording recording = {0};
    uint64_t seed = 1;
    recording_begin(&recording, fake_run(), false);
    for (int second = 0; second < 2000; second++) {
        struct snapshot *snapshot = fake_snapshot();
        bool bad = false;
        for (size_t i = 0; i < COUNT_OF(onsets); i++)
            bad |= second >= onsets[i] && second < onsets[i] + 40;
        packed_cpus_set(
            &fake_row(snapshot, 1, "victim", 100, about(&seed, bad ? 1000 : 2000), 1000)->cpus, 0);
        if (bad) {
            struct row *row = fake_row(snapshot, 2, "thrasher", 90, 300, 1000);
            row->counts[FAKE_MISSES].value = about(&seed, 50000000);
            packed_cpus_set(&row->cpus, second < 1000 ? 1 : 0);
        }
        recording_add(&recording, snapshot);
    }
    examine(&side, &recording, &ipc.metric);
    const struct analysis *analysis = &side.analysis;
    struct shift shifts[TIME_SERIES_STEPS_MAX];
    assert_int_equal(analysis->slowdowns.length, COUNT_OF(onsets));
    assert_in_range(time_series_shifts(&analysis->series[0], &ipc.metric, 0, shifts), 8, 10);
    assert_int_equal(shifts[0].time, EPOCH + 100 * SECOND);
    for (size_t i = 0; i < COUNT_OF(onsets); i++) {
        const struct slowdown_entry *fall = &analysis->slowdowns.items[i];
        assert_int_equal(fall->start, EPOCH + onsets[i] * SECOND);
        assert_int_equal(fall->end - fall->start, 40 * SECOND);
        assert_string_equal(fall->suspects[0].target.entity->name, "thrasher");
    }
    assert_int_equal(time_series_shifts(&analysis->series[1], &ipc.metric, 0, shifts), 0);
    assert_float_equal(histogram_percentile(&analysis->histograms[0][0], 0.05).number, 1, 0.03);
    assert_float_equal(histogram_percentile(&analysis->histograms[0][0], 0.5).number, 2, 0.03);
    assert_int_equal(analysis->overlaps[0][1].duration, 160 * SECOND);
    assert_int_equal(analysis->overlaps[0][1].cpus[1].words[0], 3);
    assert_int_equal(analysis->overlaps[0][1].shared.words[0], 1);
    forget(&side);
    recording_free(&recording);
}

TEST(percentiles_are_within_one_percent_and_unknown_values_are_left_out)
{
    struct histogram spread = {0};
    assert_false(quality_known(histogram_percentile(&spread, 0.5).quality));
    for (int i = -999; i <= 9000; i++) {
        histogram_add(&spread, (struct value){i, 0}, 1);
        histogram_add(&spread, (struct value){.quality = QUALITY_DENIED}, 1);
    }
    assert_float_equal(histogram_percentile(&spread, 0.05).number, -500, 5);
    assert_float_equal(histogram_percentile(&spread, 0.5).number, 4000, 40);
    assert_float_equal(histogram_percentile(&spread, 1).number, 9000, 90);
    histogram_free(&spread);
}

struct load {
    int seconds;
    uint64_t instructions;
    bool job;
    unsigned quality;
};

static struct comparison compare(uint64_t *seed, struct load before, struct load after)
{
    static struct side sides[SIDES];
    struct column column = column_named("instructions");
    for (int i = 0; i < SIDES; i++) {
        struct load load = i == BEFORE ? before : after;
        struct recording recording = {0};
        recording_begin(&recording, fake_run(), load.job);
        for (int second = 0; second < load.seconds; second++) {
            struct snapshot *snapshot = fake_snapshot();
            struct row *row = fake_row(snapshot, 1, "a", 50, about(seed, load.instructions), 1000);
            row->counts[FAKE_INSTRUCTIONS].quality = load.quality;
            recording_add(&recording, snapshot);
        }
        examine(&sides[i], &recording, &column.metric);
        recording_free(&recording);
    }
    struct compared_target compared = compare_prepare(sides, 0);
    struct comparison comparison = compare_metric(&compared, &column.metric);
    forget(&sides[BEFORE]);
    forget(&sides[AFTER]);
    return comparison;
}

TEST(a_service_is_compared_by_its_rates_and_a_job_by_its_totals)
{
    enum { USUAL = 1000000, MORE = 1100000 };
    uint64_t seed = 5;
    struct load service = {20, USUAL, false, 0};
    struct load job = {20, USUAL, true, 0};
    for (int round = 0; round < 20; round++) {
        assert_int_equal(
            compare(&seed, service, (struct load){45, USUAL, false, 0}).difference.verdict,
            VERDICT_SAME);
        assert_int_equal(
            compare(&seed, service, (struct load){10, MORE, false, 0}).difference.verdict,
            VERDICT_HIGHER);
    }
    assert_int_equal(compare(&seed, job, (struct load){18, USUAL, true, 0}).difference.verdict,
                     VERDICT_LOWER);
    assert_int_equal(compare(&seed, job, (struct load){40, USUAL / 2, true, 0}).difference.verdict,
                     VERDICT_SAME);
    assert_int_equal(compare(&seed, service, (struct load){2, MORE, false, 0}).difference.verdict,
                     VERDICT_UNKNOWN);
    assert_int_equal(
        compare(&seed, job, (struct load){9, USUAL, true, QUALITY_PARTIAL}).difference.verdict,
        VERDICT_UNKNOWN);
    assert_int_equal(compare(&seed, (struct load){5, 100, true, 0}, (struct load){5, 110, true, 0})
                         .difference.verdict,
                     VERDICT_SAME);
}

RUN_TESTS(cmocka_unit_test(each_fall_of_a_long_recording_is_found_once_with_its_suspect),
          cmocka_unit_test(percentiles_are_within_one_percent_and_unknown_values_are_left_out),
          cmocka_unit_test(a_service_is_compared_by_its_rates_and_a_job_by_its_totals))

/* The confidence intervals and the gates of `pmctop compare`, on made-up runs. */
#include <math.h>

#include "analysis/benchmark.h"
#include "unit.h"

static struct benchmark benchmark;
static struct gates gates;

/* Each round is slow or fast for both commands, and each run has some noise of its own. */
static void simulate(uint64_t *seed, size_t rounds, double factor, const char *limits)
{
    struct error error;
    gates.length = 0;
    assert_true(!limits || gates_parse(&gates, limits, &error));
    benchmark = (struct benchmark){2, .measure_count = MEASURE_OF_FIRST_EVENT, .gates = &gates};
    for (size_t round = 0; round < rounds; round++) {
        struct run_result results[2] = {0};
        double machine = 1e6 * (double)(100 + random_below(seed, 100));
        for (size_t i = 0; i < 2; i++) {
            double noise = 0.9 + (double)random_below(seed, 2001) / 10000;
            results[i].counts[MEASURE_OF_WALL].value =
                (uint64_t)(machine * noise * (i ? factor : 1));
        }
        benchmark_add_round(&benchmark, results);
    }
}

static struct difference wall_time(void)
{
    return measure_difference(&benchmark.measures[MEASURE_OF_WALL], 1);
}

TEST(the_interval_holds_the_true_change_as_often_as_it_says)
{
    static const double factors[] = {1, 1.15, 0.2, 6};
    uint64_t seed = 1;
    int missed = 0;
    for (size_t i = 0; i < 2000; i++) {
        double factor = factors[i % COUNT_OF(factors)];
        simulate(&seed, 5 + i % 20, factor, NULL);
        struct difference found = wall_time();
        missed +=
            fabs(found.values[AFTER].number - factor * found.values[BEFORE].number) > found.margin;
    }
    assert_in_range(missed, 2, 25); /* 10 are expected */
}

TEST(more_runs_narrow_the_interval_without_a_floor)
{
    uint64_t seed = 2;
    simulate(&seed, 100, 1.003, NULL);
    double wide = wall_time().margin;
    assert_int_equal(wall_time().verdict, VERDICT_SAME);
    simulate(&seed, 40000, 1.003, NULL);
    assert_float_equal((wide / wall_time().margin), 20, 3);
    assert_int_equal(wall_time().verdict, VERDICT_HIGHER);
}

TEST(a_gate_fails_only_if_the_whole_interval_is_above_its_limit)
{
    static const struct {
        const char *limit;
        enum gate_verdict verdict;
    } cases[] = {{"wall_time=5", GATE_FAILED},
                 {"wall_time=15%", GATE_UNDECIDED},
                 {"wall_time=25", GATE_PASSED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        simulate(&(uint64_t){3}, 30, 1.15, cases[i].limit);
        struct difference found = wall_time();
        assert_int_equal(gate_judge(&gates.items[0], &found), cases[i].verdict);
        assert_int_equal(benchmark_uncertainty(&benchmark) > 1, cases[i].verdict == GATE_UNDECIDED);
    }
    simulate(&(uint64_t){3}, 2, 9, "wall_time=5");
    struct difference found = wall_time();
    assert_int_equal(gate_judge(&gates.items[0], &found), GATE_UNKNOWN);
}

TEST(a_round_with_an_incomplete_count_is_left_out_for_every_command)
{
    struct run_result results[2] = {{{{.value = 7}}}, {{{.value = 1, .quality = QUALITY_PARTIAL}}}};
    simulate(&(uint64_t){4}, 0, 1, NULL);
    benchmark_add_round(&benchmark, results);
    assert_false(quality_known(wall_time().values[BEFORE].quality));
    assert_false(quality_known(wall_time().values[AFTER].quality));
}

RUN_TESTS(cmocka_unit_test(the_interval_holds_the_true_change_as_often_as_it_says),
          cmocka_unit_test(more_runs_narrow_the_interval_without_a_floor),
          cmocka_unit_test(a_gate_fails_only_if_the_whole_interval_is_above_its_limit),
          cmocka_unit_test(a_round_with_an_incomplete_count_is_left_out_for_every_command))

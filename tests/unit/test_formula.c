#include "event/papi_presets.h"
#include "metric/formula_parser.h"
#include "unit.h"
#include "util/string_buffer.h"

static struct error error;

static bool other_at(const void *context, size_t index, struct formula *formula)
{
    static const struct formula others[] = {
        {"ipc", "instructions / cycles", "others:1", 16},
        {"hen", "1 + egg", "others:2", 0},
        {"egg", "hen", "others:3", 0},
    };
    (void)context;
    if (index < COUNT_OF(others))
        *formula = others[index];
    return index < COUNT_OF(others);
}

static bool compile(const char *text, struct metric *metric)
{
    bool compiled =
        event_set_compile(fake_registry()->events, &(struct formula){"own", text, "file:7", 0},
                          &(struct formulas){other_at, NULL}, metric, &error);
    papi_library_stop();
    return compiled;
}

/* In 2 s: 600 instructions, an estimate of 200 cycles, unknown misses, and a part of the wait. */
static void assert_value(const char *text, double number, unsigned quality)
{
    static const struct count counts[] = {
        {0, 0}, {600, 0}, {200, QUALITY_SCALED}, {0, QUALITY_DENIED}, {5, QUALITY_PARTIAL}};
    struct metric metric;
    if (!compile(text, &metric))
        fail_msg("%s", error.message);
    struct value value = metric_evaluate(&metric, counts, 2 * SECOND);
    if (value.number != number || value.quality != quality)
        fail_msg("%s is %g with quality %#x", text, value.number, value.quality);
}

static void assert_refused(const char *text, const char *reason)
{
    struct metric metric;
    assert_false(compile(text, &metric));
    assert_int_equal(error.kind, ERROR_USAGE);
    if (!strstr(error.message, reason))
        fail_msg("%s", error.message);
}

TEST(arithmetic_has_the_usual_order)
{
    assert_value("1 + 2 * 3 - 4 / 8", 6.5, 0);
    assert_value("10 - 4 - 3", 3, 0);
    assert_value("64 / 4 / 2 * 3", 24, 0);
    assert_value("-(1 + 2) * -.5e1", 15, 0);
    assert_value("2 * 3 >= 1 + 5", 1, 0);
    assert_value("MIN(3, 1, 2) + max(4, -9)", 5, 0);
    assert_value("1 > 2 ? 10 : 1 != 1 ? 20 : 30", 30, 0);
    assert_value("1?instructions:interval", 600, 0);
    assert_value("Instructions_per_sec * interval - \"instructions\"", 0, 0);
}

TEST(unknown_and_quality_carry_through)
{
    assert_value("2 * ipc", 6, QUALITY_SCALED);
    assert_value("wait_time + cycles", 205, QUALITY_SCALED | QUALITY_PARTIAL);
    assert_value("wait_time / wait_time + wait_time / 5", 2, QUALITY_PARTIAL | QUALITY_NO_BOUND);
    assert_value("instructions / wait_time", 0, QUALITY_NOT_ATTACHED);
    assert_value("instructions - wait_time", 0, QUALITY_NOT_ATTACHED);
    assert_value("0 * cache_misses", 0, QUALITY_DENIED);
    assert_value("max(cache_misses, cycles)", 0, QUALITY_DENIED);
    assert_value("instructions / task_clock", 0, QUALITY_UNDEFINED);
    assert_value("1e20 * 1e20", 0, QUALITY_UNDEFINED);
    assert_value("if(task_clock > 0, instructions / task_clock, 7)", 7, 0);
    assert_value("if(cycles > 0, 1, cache_misses)", 1, QUALITY_SCALED);
    assert_value("if(cache_misses > 0, 1, 1)", 0, QUALITY_DENIED);
}

TEST(a_value_past_its_limit_is_implausible_and_a_ratio_is_known_for_one)
{
    struct metric metric;
    assert_true(compile("ipc + 1", &metric));
    assert_true(metric.ratio);
    struct value value = metric_evaluate(&metric, (struct count[]){{0}, {17, 0}, {1, 0}}, SECOND);
    assert_int_equal(value.quality, QUALITY_IMPLAUSIBLE);
    assert_float_equal(value.number, 18, 0);
    assert_true(compile("cycles / interval / 2", &metric));
    assert_false(metric.ratio);
}

TEST(a_fault_is_refused_with_its_place_and_cause)
{
    assert_refused("cycels / 2",
                   "file:7: the formula own: 'cycels' is no event or formula; did you mean cycles");
    assert_refused("cache-misses / 2", "did you mean cache_misses");
    assert_refused("cycles / ref-cycles", "did you mean ref_cycles");
    assert_refused("(1 + 2", "it ends where a closing bracket");
    assert_refused("1 2", "an operator should come in place of '2'");
    assert_refused("1 +", "a name or a number");
    assert_refused("1 ? 2", "colon");
    assert_refused("min(1)", "a comma");
    assert_refused("sqrt(4)", "no function");
    assert_refused("own2", "no event");
    assert_refused("hen", "others:3: the formula egg: it uses hen, and so itself");
}

TEST(any_nesting_or_length_is_refused_by_a_stated_limit)
{
    static const char *const pieces[][2] = {
        {"(", "the limit is 32"},   {"-", "the limit is 32"},   {"min(", "the limit is 32"},
        {"1+", "the limit is 128"}, {"1?", "the limit is 128"}, {"1?1:", "the limit is 128"}};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        struct buffer text = {0};
        for (int depth = 0; depth < 10000; depth++)
            buffer_add(&text, pieces[i][0]);
        assert_refused(text.data, pieces[i][1]);
        buffer_free(&text);
    }
}

RUN_TESTS(cmocka_unit_test(arithmetic_has_the_usual_order),
          cmocka_unit_test(unknown_and_quality_carry_through),
          cmocka_unit_test(a_value_past_its_limit_is_implausible_and_a_ratio_is_known_for_one),
          cmocka_unit_test(a_fault_is_refused_with_its_place_and_cause),
          cmocka_unit_test(any_nesting_or_length_is_refused_by_a_stated_limit))

/* Tests the hash map, and the functions for times, numbers, names and Unicode text. */
#include <locale.h>

#include "config/interval.h"
#include "unit.h"
#include "util/hash_map.h"
#include "util/unicode.h"

TEST(map_agrees_with_an_array)
{
    enum { KEYS = 300 };
    static int values[KEYS];
    bool present[KEYS] = {false};
    struct map map = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        present[key] = random_below(&seed, 2);
        if (present[key])
            map_put(&map, key, &values[key]);
        else
            map_remove(&map, key);
        key = random_below(&seed, KEYS);
        assert_ptr_equal(map_get(&map, key), present[key] ? &values[key] : NULL);
    }
    map_free(&map, NULL);
}

TEST(intervals_are_read_as_people_type_them)
{
    static const struct {
        const char *text;
        int64_t milliseconds;
    } good[] = {{"2", 2000},  {"0.5", 500},  {"0,5", 500},    {".25", 250},
                {"10ms", 10}, {"1m", 60000}, {"1.5 S", 1500}, {"0.01", 10}};
    static const char *const bad[] = {"",   "ms",  "-1",  "9ms", "0",
                                      "1x", "1e3", "nan", "25h", "1.2.3"};
    struct error error;
    int64_t interval;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(interval_parse(good[i].text, &interval, &error));
        assert_int_equal(interval, good[i].milliseconds * MILLISECOND);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(interval_parse(bad[i], &interval, &error));
}

TEST(times_are_written_with_milliseconds)
{
    char text[CLOCK_TEXT_SIZE];
    clock_format_utc(text, 1798171201 * SECOND + 2 * MILLISECOND);
    assert_string_equal(text, "2026-12-25T04:00:01.002Z");
    clock_format_duration(text, 125 * SECOND);
    assert_string_equal(text, "2m05s");
}

TEST(numbers_do_not_overflow)
{
    uint64_t number;
    assert_true(text_to_unsigned("18446744073709551615", UINT64_MAX, &number));
    assert_false(text_to_unsigned("18446744073709551616", UINT64_MAX, &number));
    assert_false(text_to_unsigned("7", 6, &number));
    assert_false(text_to_unsigned("", 6, &number));
}

TEST(the_nearest_names_are_suggested)
{
    struct nearest nearest = {.typed = "Cache-Mises"};
    nearest_offer(&nearest, "cycles");
    nearest_offer(&nearest, "cache_references");
    nearest_offer(&nearest, "ipc");
    nearest_offer(&nearest, "cache_misses");
    assert_string_equal(nearest_suggestion(&nearest), "; did you mean cache_misses?");
    struct nearest far = {.typed = "delay"};
    nearest_offer(&far, "screen");
    assert_string_equal(nearest_suggestion(&far), "");
}

static void assert_fits(const char *text, int width, bool ascii, const char *expected, int cells)
{
    struct buffer out = {0};
    assert_int_equal(unicode_fit(&out, text, width, ascii), cells);
    assert_string_equal(out.data, expected);
    buffer_free(&out);
}

TEST(text_is_cut_by_cells_and_made_harmless)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_fits("日本語", 6, false, "日本語", 6);
    assert_fits("日本語", 4, false, "日…", 3);
    assert_fits("a\033[2J\n", 10, false, "a␛[2J␊", 6);
    assert_fits("\xc2\x9b\xff\xed\xa0\x80\xc0\xaf", 10, false, "�������", 7);
    assert_fits("é\033long", 4, true, "??l+", 4);
    assert_true(unicode_contains("Ärger", "äRG"));
}

TEST(no_bytes_give_a_control_or_overrun_the_width)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        char text[12] = "";
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)random_below(&seed, 256);
        struct buffer out = {0};
        int width = 1 + (int)random_below(&seed, 12);
        int cells = unicode_fit(&out, text, width, false);
        assert_in_range(cells, 0, width);
        assert_int_equal(unicode_width(out.data ? out.data : "", false), cells);
        for (const char *at = out.data; at && *at;)
            assert_false(unicode_is_control(unicode_next(&at)));
        buffer_free(&out);
    }
}

TEST(min_and_max_evaluate_each_argument_once)
{
    const int answers[] = {5, -1, 3, 9};
    const int *next = answers;
    int most = MAX(0, *next++);
    assert_int_equal(most, 5);
    next++;
    int least = MIN(*next++, MAX(4, 1));
    assert_int_equal(least, 3);
}

RUN_TESTS(cmocka_unit_test(min_and_max_evaluate_each_argument_once),
          cmocka_unit_test(map_agrees_with_an_array),
          cmocka_unit_test(intervals_are_read_as_people_type_them),
          cmocka_unit_test(times_are_written_with_milliseconds),
          cmocka_unit_test(numbers_do_not_overflow),
          cmocka_unit_test(the_nearest_names_are_suggested),
          cmocka_unit_test(text_is_cut_by_cells_and_made_harmless),
          cmocka_unit_test(no_bytes_give_a_control_or_overrun_the_width))

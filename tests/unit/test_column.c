#include <math.h>

#include "output/record_fields.h"
#include "unit.h"
#include "view/column_layout.h"

static void assert_formats(enum unit unit, double number, unsigned quality, const char *expected)
{
    char text[FORMAT_SIZE];
    format_value(text, unit, (struct value){number, quality});
    assert_string_equal(text, expected);
}

TEST(values_are_formatted_with_their_units_and_marks)
{
    assert_formats(UNIT_EVENTS, 0, 0, "0");
    assert_formats(UNIT_EVENTS, 0.01, 0, "0.1");
    assert_formats(UNIT_EVENTS, 999.4, 0, "999");
    assert_formats(UNIT_EVENTS, 999.6, QUALITY_SCALED, "~1.00k");
    assert_formats(UNIT_EVENTS, 999999, QUALITY_PARTIAL, ">0.99M");
    assert_formats(UNIT_EVENTS, 1239, QUALITY_PARTIAL, ">1.23k");
    assert_formats(UNIT_EVENTS, 1230, QUALITY_PARTIAL, ">1.23k");
    assert_formats(UNIT_PERCENT, 49.99, QUALITY_PARTIAL, ">49.9");
    assert_formats(UNIT_EVENTS, 1299, QUALITY_PARTIAL | QUALITY_SCALED, "~>1.2k");
    assert_formats(UNIT_EVENTS, 12990, QUALITY_PARTIAL | QUALITY_SCALED, "~>12k");
    assert_formats(UNIT_RATIO, 0.5, QUALITY_PARTIAL | QUALITY_NO_BOUND, "~0.50");
    assert_formats(UNIT_EVENTS, 0, QUALITY_UNSUPPORTED, "-");
    assert_formats(UNIT_PERCENT, 104.26, QUALITY_IMPLAUSIBLE, "!104.3");
    assert_formats(UNIT_RATIO, 0.5, 0, "0.50");
    assert_formats(UNIT_NUMBER, -1234, QUALITY_SCALED, "~-1.23k");
    assert_formats(UNIT_BYTES, 1536 * 1024, 0, "1.50M");
    assert_formats(UNIT_TIME, 12.34e6, 0, "12.3ms");
}

/* All events open on the fake machine, so every screen has all its columns. */
static const struct view *dashboard_view(void)
{
    static struct view view;
    struct error error;
    assert_true(
        view_init(&view, &(struct view_options){0}, MEDIUM_DASHBOARD, fake_registry(), &error));
    return &view;
}

TEST(every_value_fits_its_column)
{
    uint64_t seed = 4;
    const struct columns *offered = &dashboard_view()->available;
    for (const struct column *column = offered->items; column < offered->items + offered->length;
         column++) {
        for (int round = 0; column_is_number(column) && column->unit != UNIT_TIME && round < 2000;
             round++) {
            char text[FORMAT_SIZE];
            double number = pow(10, (double)random_below(&seed, 18000) / 1000 - 3);
            format_value(
                text, column->unit,
                (struct value){number, QUALITY_SCALED | (round % 2 ? QUALITY_PARTIAL : 0U)});
            if ((int)strlen(text) > column->width)
                fail_msg("%s is too wide for %s", text, column->name);
        }
    }
}

TEST(json_and_csv_numbers_have_no_exponent)
{
    static const struct {
        double number;
        const char *text;
    } cases[] = {{0, "0"},
                 {0.5, "0.5"},
                 {100, "100"},
                 {-0.25, "-0.25"},
                 {1.23456789e-5, "0.0000123457"},
                 {2994300001.4, "2994300001"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[40];
        record_fields_format_number(text, sizeof text, cases[i].number);
        assert_string_equal(text, cases[i].text);
    }
}

static const char *headings(const struct view *view, int width)
{
    static char names[256];
    struct layout layout;
    int used = -1;
    layout_fit(&layout, view, AMOUNTS_RATES, width, 0);
    names[0] = '\0';
    for (size_t i = 0; i < layout.length; i++) {
        text_append(names, sizeof names, "%s%s", i ? " " : "", layout.items[i].column->heading);
        used += layout.items[i].width + 1;
    }
    assert_int_equal(used, width);
    return names;
}

TEST(a_narrow_window_drops_the_least_useful_columns_and_keeps_the_command)
{
    const struct view *view = dashboard_view();
    assert_string_equal(headings(view, 80), "PID USER CPU% IPC MISSES MPKI MISS% HISTORY PROGRAM");
    assert_string_equal(headings(view, 40), "PID CPU% MISSES PROGRAM");
    assert_contains(headings(view, 200), "PID PPID USER STARTED");
    for (int width = 1; width <= 400; width++)
        assert_contains(headings(view, width), "PROGRAM");
}

TEST(only_the_group_that_is_outside_any_container_has_a_null_name)
{
    static const struct view view;
    static struct run run;
    static struct record_fields fields;
    struct record record = {.model = &(struct model){.run = &run},
                            &view,
                            &(struct result){.grouping = GROUP_CONTAINER}};
    for (int known = 0; known < 2; known++) {
        struct entity *process = entity_new_process(
            &(struct entity){.name = "a", .cmdline = "", .user = "", .cgroup = known ? "/" : ""});
        struct row row = {.entity = entity_new_group(1, process, LABEL_CONTAINER, LABEL_CONTAINER)};
        record_fields_of_line(&fields, &record, &(struct line){.row = &row, GROUP_CONTAINER});
        assert_string_equal(fields.items[0].type == FIELD_NULL ? "null" : fields.items[0].text,
                            known ? "null" : "[unknown]");
        entity_release(row.entity);
        entity_release(process);
    }
}

RUN_TESTS(cmocka_unit_test(only_the_group_that_is_outside_any_container_has_a_null_name),
          cmocka_unit_test(values_are_formatted_with_their_units_and_marks),
          cmocka_unit_test(every_value_fits_its_column),
          cmocka_unit_test(json_and_csv_numbers_have_no_exponent),
          cmocka_unit_test(a_narrow_window_drops_the_least_useful_columns_and_keeps_the_command))

/* The rows of -g function, their heading, and the functions that gained between two profiles. */
#include <stdlib.h>

#include "analysis/function_gains.h"
#include "data/profile_builder.h"
#include "unit.h"
#include "view/function_columns.h"
#include "view/profile_format.h"
#include "view/value_format.h"

#define PERIOD (10 * MILLISECOND)

static struct profile_builder begin(int64_t duration)
{
    struct profile_builder builder;
    profile_builder_init(&builder,
                         &(struct profile_info){"task_clock", true, 100, .duration = duration});
    return builder;
}

/* `stack` is as in "main;work". Functions whose names start with "lib" lie in libc.so.6. */
static void add_weighted(struct profile_builder *builder, pid_t pid, const char *stack,
                         uint64_t count, uint64_t each)
{
    struct entity *task = entity_new_process(&(struct entity){.id = (uint64_t)pid,
                                                              .pid = pid,
                                                              .tid = pid,
                                                              .name = "p",
                                                              .cmdline = "",
                                                              .user = "",
                                                              .cgroup = ""});
    uint32_t frame = NO_FRAME;
    for (char name[NAME_SIZE]; text_next_item(&stack, ";", name, sizeof name);) {
        const char *object = strncmp(name, "lib", 3) == 0 ? "libc.so.6" : "program";
        struct entity *function = entity_new_function(name, *name == '[' ? "" : object);
        frame = profile_builder_frame(builder, frame, function);
        entity_release(function);
    }
    if (count > 0)
        profile_builder_add(builder,
                            (struct profile_sample){profile_builder_task(builder, task), frame,
                                                    .count = count, .weight = count * each});
    entity_release(task);
}

static void add(struct profile_builder *builder, pid_t pid, const char *stack, uint64_t count)
{
    add_weighted(builder, pid, stack, count, PERIOD);
}

/* Process 1 uses a whole CPU, and process 2 a tenth. */
static void publish(struct model *model, bool profiled, uint64_t in_work)
{
    struct snapshot *snapshot = fake_snapshot();
    fake_row(snapshot, 1, "p", 100, 0, 0);
    fake_row(snapshot, 2, "p", 10, 0, 0);
    if (profiled) {
        struct profile_builder builder = begin(SECOND);
        add(&builder, 1, "main;work;work", in_work);
        add(&builder, 1, "main;work;libcopy", 100 - in_work);
        add(&builder, 2, "[truncated];object::run", 10);
        snapshot->profile = profile_builder_finish(&builder);
    }
    fake_publish(model, snapshot);
}

static struct query query_by(const char *sort)
{
    return (struct query){GROUP_FUNCTION,
                          .order = column_order(function_column_find(sort), false, 1)};
}

static const char *names_of(const struct result *result)
{
    static char text[256];
    text[0] = '\0';
    for (size_t i = 0; i < result->length; i++)
        text_append(text, sizeof text, "%s%s", i ? " " : "", result->entries[i].row->entity->name);
    return text;
}

static const char *cell_of(const struct result *result, size_t index, const char *column)
{
    static char text[FORMAT_SIZE];
    struct line line = line_of_row(result->entries[index].row, GROUP_FUNCTION);
    format_cell(text, function_column_find(column), &line, result->snapshot, AMOUNTS_RATES);
    return text;
}

static struct target process_of(const struct model *model, uint64_t pid)
{
    return (struct target){.entity =
                               snapshot_find(ring_at(&model->ring, 0), pid, false, NULL)->entity};
}

TEST(functions_are_sorted_and_filtered_like_any_rows)
{
    struct model model = new_model();
    struct result result = {0};
    publish(&model, true, 70);
    struct query query = query_by("self");
    query_run(&model, &query, &result);
    assert_string_equal(names_of(&result), "work libcopy object::run main [truncated]");
    assert_string_equal(cell_of(&result, 0, "self"), "63.6");
    assert_string_equal(cell_of(&result, 0, "total"), "90.9"); /* recursion counts once */
    assert_string_equal(cell_of(&result, 0, "self_weight"), "700ms");
    assert_string_equal(cell_of(&result, 0, "samples"), "70");
    assert_string_equal(cell_of(&result, 2, "self"), "~9.1");
    assert_count(result.total[FAKE_CLOCK], 1100 * MILLISECOND, 0);

    static const char *const filters[][2] = {{"", "work main libcopy object::run [truncated]"},
                                             {"object:libc", "libcopy"},
                                             {"object:copy", ""},
                                             {"!object:libc|program", "[truncated]"},
                                             {"object::run", "object::run"},
                                             {"so.6|MAIN", "main libcopy"}};
    query = query_by("total");
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        text_copy(query.filter.text, sizeof query.filter.text, filters[i][0]);
        query_run(&model, &query, &result);
        assert_string_equal(names_of(&result), filters[i][1]);
    }
    result_free(&result);
    model_free(&model);
}

TEST(a_query_adds_up_the_intervals_of_its_target)
{
    struct model model = new_model();
    struct result result = {0};
    struct value values[5];
    char text[PROFILE_TEXT_SIZE];
    publish(&model, true, 0);
    publish(&model, true, 80);
    publish(&model, false, 0);
    publish(&model, true, 40);
    struct query query = query_by("self");
    query.within = process_of(&model, 1);
    query.intervals = 3;
    query.history = true;
    query_run(&model, &query, &result);
    assert_string_equal(names_of(&result), "work libcopy main");
    assert_string_equal(cell_of(&result, 0, "self"), "60.0");
    assert_count(result.counted, 2 * SECOND, 0);
    format_result_profile(text, &result);
    assert_string_equal(text, "CPU time at 100 Hz, 200 samples in 2s");

    assert_int_equal(
        function_history_fill(&result.history, result.entries[0].row->entity, values, 5), 4);
    assert_true(values[1].number == 0 && values[1].quality == 0);
    assert_float_equal(values[2].number, 80, 0.001);
    assert_false(quality_known(values[3].quality));
    assert_float_equal(values[4].number, 40, 0.001);
    result_free(&result);
    model_free(&model);
}

TEST(a_function_is_unknown_without_a_profile_and_zero_without_samples)
{
    struct model model = new_model();
    struct result result = {0};
    char text[PROFILE_TEXT_SIZE];
    struct query query = query_by("self");
    query.keep = entity_new_function("gone", "program");
    publish(&model, true, 70);
    query_run(&model, &query, &result);
    assert_int_equal(result.length, result.ran + 1);
    assert_string_equal(cell_of(&result, result.ran, "total"), "0.0");
    publish(&model, false, 0);
    query_run(&model, &query, &result);
    assert_string_equal(names_of(&result), "gone");
    assert_string_equal(cell_of(&result, 0, "self"), "-");
    assert_string_equal(cell_of(&result, 0, "samples"), "-");
    format_result_profile(text, &result);
    assert_string_equal(text, "No profile of this interval");
    entity_release(query.keep);
    result_free(&result);
    model_free(&model);
}

TEST(the_heading_says_what_the_profile_lacks)
{
    struct profile_builder builder = begin(5 * SECOND);
    char text[PROFILE_TEXT_SIZE];
    add(&builder, 1, "main;work", 490);
    add(&builder, 1, "[truncated];deep;work", 10);
    struct profile *profile = profile_builder_finish(&builder);
    profile->info.flags = PROFILE_USER_ONLY | PROFILE_SKID;
    profile->info.lost_samples = 3;
    format_profile(text, profile, (struct count){5300 * MILLISECOND, 0});
    assert_string_equal(text, "CPU time at 100 Hz, 500 samples in 5s, user mode only, with skid, "
                              "3 lost, 2% of stacks truncated");
    text_copy(profile->info.notice, sizeof profile->info.notice, "no names");
    format_profile(text, profile, (struct count){20 * SECOND, 0});
    assert_contains(text, "truncated; the samples cover 25% of the CPU time counted; no names");
    profile_release(profile);
}

static struct profile *two_functions(int64_t seconds, uint64_t first, uint64_t second)
{
    struct profile_builder builder = begin(seconds * SECOND);
    add(&builder, 1, "main;first", first);
    add(&builder, 1, "main;second", second);
    return profile_builder_finish(&builder);
}

/* Releases the profiles. "+a -b" says that a gained and b lost; a % marks a change of share only.
 */
static const char *changes(struct profile *before, struct profile *after, const size_t *runs)
{
    static char text[256];
    struct function_gains gains = {0};
    if (runs)
        function_gains_of_jobs(&gains, before, after, runs);
    else
        function_gains_find(&gains, before, after);
    profile_release(before);
    profile_release(after);
    text_copy(text, sizeof text, gains.compared ? "" : "not compared");
    for (size_t i = 0; i < gains.length; i++)
        text_append(text, sizeof text, "%s%c%s%s", i ? " " : "", i < gains.gained ? '+' : '-',
                    gains.items[i].function->name, gains.items[i].only_share ? "%" : "");
    function_gains_free(&gains);
    return text;
}

TEST(gains_are_by_rate_or_else_by_share)
{
    assert_string_equal(changes(two_functions(10, 700, 300), two_functions(2, 60, 140), NULL),
                        "+second -first");
    assert_string_equal(changes(two_functions(10, 700, 300), two_functions(2, 140, 60), NULL), "");
    assert_string_equal(changes(two_functions(10, 500, 0), two_functions(10, 500, 500), NULL),
                        "+second -first%");
    assert_string_equal(changes(two_functions(10, 0, 0), two_functions(10, 50, 0), NULL), "+first");
    /* One sample is no evidence, however long the function had none. */
    assert_string_equal(changes(two_functions(20, 200, 0), two_functions(1, 10, 1), NULL), "");
    /* A slight drift is left out, however certain it is. */
    assert_string_equal(changes(two_functions(9, 900000, 0), two_functions(9, 950000, 0), NULL),
                        "");
}

TEST(jobs_are_compared_by_their_weight_in_each_run)
{
    assert_string_equal(
        changes(two_functions(10, 500, 500), two_functions(5, 500, 0), (size_t[]){1, 1}),
        "-second");
    assert_string_equal(
        changes(two_functions(5, 500, 0), two_functions(10, 1000, 0), (size_t[]){1, 1}), "+first");
    assert_string_equal(
        changes(two_functions(5, 500, 0), two_functions(10, 1000, 0), (size_t[]){1, 2}), "");
}

TEST(missing_samples_and_other_events_are_no_change)
{
    struct profile *after = two_functions(10, 350, 150);
    after->info.lost_weight = 500 * PERIOD;
    assert_string_equal(changes(two_functions(10, 700, 300), after, NULL), "");
    after = two_functions(10, 0, 1000);
    text_copy(after->info.event, sizeof after->info.event, "cycles");
    assert_string_equal(changes(two_functions(10, 700, 300), after, NULL), "not compared");
    assert_string_equal(changes(two_functions(10, 700, 300), NULL, NULL), "not compared");
}

/* Draws from 40 functions with falling shares. If `uneven`, one sample in 8 weighs tenfold.
 */
static struct profile *draw(uint64_t *seed, int64_t seconds, uint64_t hertz, uint64_t extra_percent,
                            bool uneven)
{
    struct profile_builder builder = begin(seconds * SECOND);
    builder.profile->info.in_nanoseconds = !uneven;
    for (uint64_t i = 0; i < (uint64_t)seconds * hertz; i++) {
        char stack[NAME_SIZE];
        uint64_t function = random_below(seed, 1 + random_below(seed, 40));
        text_format(stack, sizeof stack, "f%u",
                    random_below(seed, 100) < extra_percent ? 7 : (unsigned)function);
        add_weighted(&builder, 1, stack, 1,
                     (uneven && random_below(seed, 8) == 0 ? 10 : 1) * (uint64_t)SECOND / hertz);
    }
    return profile_builder_finish(&builder);
}

TEST(chance_is_seldom_called_a_change_and_a_real_gain_is_found)
{
    enum { ROUNDS = 200 };
    uint64_t seed = 5;
    int alarms = 0;
    int found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        bool uneven = round < ROUNDS / 2;
        struct profile *before = draw(&seed, 10, 100, 0, uneven);
        alarms += *changes(profile_retain(before),
                           draw(&seed, 1 + round % 3, round % 2 ? 100 : 400, 0, uneven), NULL) != 0;
        found += strncmp(changes(before, draw(&seed, 5, 100, 30, uneven), NULL), "+f7", 3) == 0;
    }
    assert_in_range(alarms, 0, ROUNDS / 50);
    assert_in_range(found, ROUNDS - 2, ROUNDS);
}

TEST(a_slowdown_is_compared_with_the_good_time_before_it)
{
    struct model model = new_model();
    for (int second = 0; second < 50; second++) {
        bool earlier = second >= 5 && second < 11;
        bool latest = second >= 30 && second < 40;
        struct snapshot *snapshot = fake_snapshot();
        struct profile_builder builder = begin(SECOND);
        snapshot->time = (second + 1) * SECOND;
        fake_row(snapshot, 1, "p", 100, earlier || latest ? 500 : 1500, 1000);
        add(&builder, 1, "main;usual", 40);
        add(&builder, 1,
            earlier || latest ? "main;slow"
            : second < 40     ? "main;usual"
                              : "main;later",
            60);
        add(&builder, 2, "main;neighbour", latest ? 100 : 0);
        snapshot->profile = profile_builder_finish(&builder);
        fake_publish(&model, snapshot);
    }
    static struct slowdown slowdown;
    struct target target = process_of(&model, 1);
    struct function_gains gains = {0};
    struct target_points *points = target_points_new(&target, &model);
    slowdown_find(&slowdown, SLOWDOWN_IPC, points, &model.ring);
    free(points);
    assert_true(slowdown.found);
    function_gains_of_slowdown(&gains, &slowdown, &target, &model.ring);
    model_free(&model);
    assert_int_equal(gains.samples[BEFORE], 2400);
    assert_int_equal(gains.samples[AFTER], 1000);
    assert_int_equal(gains.gained, 1);
    assert_string_equal(gains.items[0].function->name, "slow");
    assert_true(gains.items[0].amount[BEFORE].number == 0);
    assert_true(gains.items[0].amount[AFTER].number == 600 * MILLISECOND);
    assert_true(gains.items[0].share[AFTER].number == 60);
    function_gains_free(&gains);
}

RUN_TESTS(cmocka_unit_test(functions_are_sorted_and_filtered_like_any_rows),
          cmocka_unit_test(a_query_adds_up_the_intervals_of_its_target),
          cmocka_unit_test(a_function_is_unknown_without_a_profile_and_zero_without_samples),
          cmocka_unit_test(the_heading_says_what_the_profile_lacks),
          cmocka_unit_test(gains_are_by_rate_or_else_by_share),
          cmocka_unit_test(jobs_are_compared_by_their_weight_in_each_run),
          cmocka_unit_test(missing_samples_and_other_events_are_no_change),
          cmocka_unit_test(chance_is_seldom_called_a_change_and_a_real_gain_is_found),
          cmocka_unit_test(a_slowdown_is_compared_with_the_good_time_before_it))

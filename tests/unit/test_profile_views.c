/* The dashboard's views of profiles: what they ask the sampler for, and what they show. */
#include "fake_dashboard.h"
#include "fake_stacks.h"

#define UP "k"
#define LEFT "\033OD"
#define RIGHT "\033OC"

static struct profile_request requested(void)
{
    return dashboard_take_request(fixture.dashboard).detail.profile;
}

static struct profile_info info_of_all(void)
{
    return (struct profile_info){"task_clock", true, FREQUENCY_DEFAULT, .duration = SECOND};
}

/* nginx has 100 samples, of which `parsing` are in parse or below it. */
static void publish_sampled(struct profile_info info, uint64_t parsing)
{
    struct profile_builder builder;
    struct snapshot *snapshot = new_snapshot();
    profile_builder_init(&builder, &info);
    struct entity *web = add_process(snapshot, WEB, "nginx", 90, 200)->entity;
    if (parsing > 0) {
        fake_stack(&builder, web, "main;parse", parsing / 2, 42);
        fake_stack(&builder, web, "main;parse;copy@libc.so.6", parsing / 2, 0);
    }
    fake_stack(&builder, web, "main;send;write@[kernel]", 100 - parsing, 0);
    add_process(snapshot, DATABASE, "postgres", 50, 40);
    snapshot->profile = profile_builder_finish(&builder);
    publish(snapshot);
}

TEST(a_row_is_sampled_from_4_until_it_is_closed)
{
    publish_three(80);
    publish_three(90);
    press(ENTER "23");
    assert_int_equal(requested().frequency, 0);
    press("4");
    assert_shown("Starting to sample...");
    assert_int_equal(requested().frequency, FREQUENCY_DEFAULT);
    assert_int_equal(requested().target.key, WEB);
    assert_int_equal(requested().event, FAKE_CLOCK);
    assert_true(dashboard_take_request(fixture.dashboard).detail.threads);
    press("[");
    assert_shown("Not sampled at this time.");
    press("1");
    assert_int_equal(requested().target.key, WEB);
    press(ENTER "5");
    assert_int_equal(requested().target.grouping, GROUP_PROCESS);
    press(ESC);
    assert_int_equal(requested().target.key, WEB);
    press(ESC);
    assert_int_equal(requested().frequency, 0);
    assert_order("nginx", "postgres", "rsync");
}

TEST(the_event_is_that_of_the_sort_column_until_e_changes_it)
{
    publish_three(90);
    press("I4");
    assert_int_equal(requested().event, FAKE_CYCLES);
    press("e14");
    assert_int_equal(requested().event, FAKE_MISSES);
    press("e");
    assert_shown("Sampling CPU time from now on.");
    press(ESC);
    assert_shown("+IPC");
    press("M5");
    assert_int_equal(requested().event, FAKE_MISSES);
    press(ESC);
    fixture.view.sort = *view_gauge(&fixture.view, "mpki");
    press("4");
    assert_int_equal(requested().event, FAKE_MISSES);
    press(ESC);
    fixture.view.sort = *view_gauge(&fixture.view, "wait_percent");
    press("4");
    assert_int_equal(requested().event, PROFILE_EVENT_DEFAULT);
}

TEST(with_profile_a_row_only_filters_the_samples)
{
    fixture.view.options.profile = true;
    publish_sampled(info_of_all(), 60);
    press(DOWN "4");
    assert_int_equal(requested().target.key, 0);
    assert_shown("No samples: it was idle");
}

TEST(functions_add_up_five_seconds_or_what_a_chooses)
{
    for (int i = 0; i < 7; i++)
        publish_sampled(info_of_all(), i < 6 ? 60 : 10);
    press("4");
    assert_shown("Last 5s: CPU time at 99 Hz, 500 samples in 5s");
    assert_contains(fixture.lines[assert_shown("write")], " 50.0 ");
    press("a");
    assert_shown("Last 30s: CPU time at 99 Hz, 700 samples");
    press("aa");
    assert_shown("One interval: CPU time at 99 Hz, 100 samples");
    assert_contains(fixture.lines[assert_shown("write")], " 90.0 ");
    press("a[");
    assert_shown("5s up to then: CPU time");
    press("LS");
    assert_shown("Totals: CPU time at 99 Hz, 700 samples");
}

TEST(the_totals_of_a_row_are_not_held_against_counts_from_before_its_sampling)
{
    struct profile_info info = info_of_all();
    info.target.key = WEB;
    publish_three(90);
    publish_sampled(info, 60);
    press("4S");
    assert_shown("Totals: CPU time at 99 Hz, 100 samples in 1s");
    assert_hidden("cover");
    assert_hidden("still sampling");
    press("1");
    assert_shown("still sampling");
}

TEST(losses_and_failures_are_told)
{
    struct profile_info info = info_of_all();
    info.lost_samples = 7;
    publish_sampled(info, 60);
    press("5");
    assert_shown("7 lost");
    assert_shown("total ~100.0%");
    struct snapshot *snapshot = new_snapshot();
    add_process(snapshot, WEB, "nginx", 90, 200);
    snapshot->profile = profile_new_dropped(&info, "The kernel refused.");
    publish(snapshot);
    assert_shown("No profile. The kernel refused.");
    press("4");
    assert_shown("No profile. The kernel refused.");
}

TEST(enter_walks_from_a_function_to_its_callers_and_escape_walks_back)
{
    publish_sampled(info_of_all(), 60);
    press("4/copy" ENTER ENTER);
    assert_shown("total 30.0% | self 30.0% | 30 samples | in libc.so.6");
    assert_order("Callers", "parse", "Callees");
    assert_shown("No debug information. Build with -g");
    press(ENTER);
    assert_order("60.0% ########## main", "30.0% #####..... copy",
                 "30.0% #####..... /src/app.c:42");
    press(ESC);
    assert_shown("in libc.so.6");
    press(ESC);
    assert_shown("Filter: copy");
}

TEST(the_flame_graph_keeps_its_zoom_and_selection_through_time)
{
    publish_sampled(info_of_all(), 60);
    press("5aaa");
    assert_shown(">main");
    press(DOWN);
    assert_shown("total 60.0% | self 30.0% | 60 samples | in app");
    press(RIGHT DOWN UP UP DOWN DOWN);
    assert_shown("in [kernel]");
    press(LEFT UP ENTER);
    assert_hidden("send");
    publish_sampled(info_of_all(), 0);
    assert_shown("The selected frame has no samples");
    publish_sampled(info_of_all(), 80);
    assert_hidden("send");
    assert_shown("total 80.0%");
    press("[[");
    assert_shown("total 60.0%");
    press(ESC "/write|copy" ENTER);
    assert_shown("send");
    assert_shown("Matches: 70.0%");
    assert_shown(">write");
    press("NN");
    assert_shown("in [kernel]");
}

TEST(enter_opens_a_frame_that_has_the_whole_width)
{
    publish_sampled(info_of_all(), 60);
    press("5");
    assert_shown(">main");
    press(ENTER);
    assert_shown("Callers");
}

TEST(a_long_name_keeps_its_end_and_a_lone_function_points_to_its_callers)
{
    struct profile_builder builder;
    struct profile_info info = {"context_switches", false, FREQUENCY_DEFAULT, .duration = SECOND};
    struct snapshot *snapshot = new_snapshot();
    profile_builder_init(&builder, &info);
    fake_stack(
        &builder, add_process(snapshot, WEB, "nginx", 90, 200)->entity,
        "_json.cpython-311-x86_64-linux-gnu.so+0x4f20;a_name_of_nearly_forty_cells_stays_whole", 50,
        0);
    snapshot->profile = profile_builder_finish(&builder);
    publish(snapshot);
    press("4");
    assert_contains(fixture.lines[assert_shown(" _json.cpy")], "linux-gnu.so+0x4f20");
    assert_shown("a_name_of_nearly_forty_cells_stays_whole");
    assert_shown("Press Enter on it, or 5");
    publish_sampled(info_of_all(), 0);
    assert_hidden("Press Enter on it, or 5");
}

TEST(a_deep_stack_scrolls_with_the_selection_and_with_the_wheel)
{
    char stack[2048] = "";
    struct profile_builder builder;
    struct profile_info info = info_of_all();
    struct snapshot *snapshot = new_snapshot();
    for (int i = 1; i <= 200; i++)
        text_append(stack, sizeof stack, "f%03d;", i);
    profile_builder_init(&builder, &info);
    fake_stack(&builder, add_process(snapshot, WEB, "nginx", 90, 200)->entity, stack, 50, 0);
    snapshot->profile = profile_builder_finish(&builder);
    publish(snapshot);
    press("5");
    assert_shown(">f200");
    press(HOME);
    assert_shown("f001");
    assert_shown(" below");
    press(ESC "[<65;5;8M");
    assert_hidden("f002");
    assert_shown("3 above");
    press(END);
    assert_shown(">f200");
    assert_hidden(" below");
}

TEST(the_functions_of_everything_have_a_flame_graph_by_program)
{
    publish_sampled(info_of_all(), 60);
    press("ggggggg5");
    assert_order("|all", "|nginx", ">main");
    press(ESC);
    press(ENTER);
    assert_shown("Callers");
    press("g");
    assert_cell("nginx", "PID", "101");
}

TEST(a_slowdown_names_the_functions_that_gained)
{
    for (int second = 0; second < 30; second++) {
        struct profile_builder builder;
        struct profile_info info = info_of_all();
        struct snapshot *snapshot = new_snapshot();
        bool slow = second >= 20;
        struct entity *task = add_process(snapshot, WEB, "nginx", 100, slow ? 70 : 150)->entity;
        text_copy(info.event, sizeof info.event, "cycles");
        info.in_nanoseconds = false;
        profile_builder_init(&builder, &info);
        fake_stack(&builder, task, "main;lock", slow ? 60 : 10, 0);
        fake_stack(&builder, task, "main;serve", slow ? 40 : 90, 0);
        snapshot->profile = profile_builder_finish(&builder);
        publish(snapshot);
    }
    press("s");
    assert_shown("lock: cycles/s from 10.0k to 60.0k");
    assert_hidden("serve");
    press("4");
    assert_shown("Gained most in the slowdown: lock");
}

TEST(the_views_of_a_profile_survive_every_tiny_size)
{
    static const char *const steps[] = {"4", ENTER, END, "5", END, "/p", ENTER, ENTER, ENTER};
    publish_sampled(info_of_all(), 60);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        press(steps[i]);
        for (int width = 1; width < 60; width += 7)
            for (int height = 1; height <= 12; height++)
                resize(width, height);
    }
    resize(60, 24);
    assert_shown("Callers");
    assert_shown("-  1  2  3  4  5 Flame");
}

RUN_TESTS(VIEW_TEST(a_row_is_sampled_from_4_until_it_is_closed),
          VIEW_TEST(the_event_is_that_of_the_sort_column_until_e_changes_it),
          VIEW_TEST(with_profile_a_row_only_filters_the_samples),
          VIEW_TEST(functions_add_up_five_seconds_or_what_a_chooses),
          VIEW_TEST(the_totals_of_a_row_are_not_held_against_counts_from_before_its_sampling),
          VIEW_TEST(losses_and_failures_are_told),
          VIEW_TEST(enter_walks_from_a_function_to_its_callers_and_escape_walks_back),
          VIEW_TEST(the_flame_graph_keeps_its_zoom_and_selection_through_time),
          VIEW_TEST(enter_opens_a_frame_that_has_the_whole_width),
          VIEW_TEST(a_long_name_keeps_its_end_and_a_lone_function_points_to_its_callers),
          VIEW_TEST(a_deep_stack_scrolls_with_the_selection_and_with_the_wheel),
          VIEW_TEST(the_functions_of_everything_have_a_flame_graph_by_program),
          VIEW_TEST(a_slowdown_names_the_functions_that_gained),
          VIEW_TEST(the_views_of_a_profile_survive_every_tiny_size))

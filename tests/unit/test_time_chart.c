/* The time screen and its stacked chart: made-up parts of time go in, and text comes out. */
#include "fake_dashboard.h"

static size_t event_named(const char *name)
{
    int event = run_find_event(&fixture.run, name);
    assert_true(event >= 0);
    return (size_t)event;
}

static void set_percent(struct row *row, const char *name, uint64_t percent)
{
    fixture.run.events[event_named(name)].quality = 0;
    row->counts[event_named(name)] = (struct count){.value = percent * 10 * MILLISECOND};
}

/* It uses 20% in user mode and 20% in the kernel, and waits for 60%, of which 40% is throttled. */
static void publish_throttled(void)
{
    struct snapshot *snapshot = new_snapshot();
    struct row *row = add_process(snapshot, WEB, "nginx", 40, 100);
    set_percent(row, "user_time", 20);
    set_percent(row, "system_time", 20);
    set_percent(row, "wait_time", 60);
    set_percent(row, "throttled_time", 40);
    row->state = STATE_RUNNABLE;
    publish(snapshot);
}

static void show_time_screen(void)
{
    for (size_t i = 0; i < fixture.view.screen_count && find_line("THROT%") < 0; i++)
        press("\t");
    assert_shown("THROT%");
}

/* Checks the chart's last column, from the top down. */
static void assert_newest_stack(const char *expected)
{
    char letters[NAME_SIZE] = "";
    for (int y = assert_shown("unknown: ") + 1; !strstr(fixture.lines[y], "now"); y++)
        text_append(letters, sizeof letters, "%c", fixture.lines[y][COLS - 1]);
    assert_string_equal(letters, expected);
}

TEST(the_screen_keeps_the_parts_that_are_unknown_and_says_why)
{
    publish_throttled();
    assert_hidden("No IRQ%");
    show_time_screen();
    assert_cell("nginx", "SYS%", "20.0");
    assert_cell("nginx", "IRQ%", "-");
    assert_shown("No IRQ%: no such event.");
}

TEST(the_layers_have_their_heights_and_throttled_time_is_not_also_a_wait)
{
    publish_throttled();
    show_time_screen();
    press(ENTER);
    assert_contains(fixture.lines[assert_shown("State")], "runnable (R)");
    assert_shown("# user 20.0  s system 20.0  : wait 20.0  x throttled 40.0  unknown: irq, I/O");
    assert_newest_stack("xx:s#");

    publish(new_snapshot());
    assert_contains(fixture.lines[assert_shown("State")], "idle");
    assert_newest_stack("    _");
}

TEST(cpu_time_without_its_parts_is_a_layer_of_its_own)
{
    publish_three(100);
    show_time_screen();
    press(ENTER);
    assert_shown("+ unsplit CPU 100.0");
    assert_shown("unknown: user, system");
    assert_newest_stack("+++++");
}

TEST(the_chart_survives_every_tiny_size)
{
    publish_throttled();
    show_time_screen();
    press(ENTER);
    for (int width = 1; width <= 12; width++)
        for (int height = 1; height <= 16; height++)
            resize(width, height);
    resize(80, 24);
    assert_newest_stack("xx:s#");
}

RUN_TESTS(VIEW_TEST(the_screen_keeps_the_parts_that_are_unknown_and_says_why),
          VIEW_TEST(the_layers_have_their_heights_and_throttled_time_is_not_also_a_wait),
          VIEW_TEST(cpu_time_without_its_parts_is_a_layer_of_its_own),
          VIEW_TEST(the_chart_survives_every_tiny_size))

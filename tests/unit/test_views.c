/* The dashboard's views: made-up snapshots and keys go in, and the text of the screen comes out. */
#include "fake_dashboard.h"

TEST(the_table_lists_each_process_with_its_values)
{
    assert_shown("Counting...");
    publish_three(90);
    assert_shown("testhost | perf | user | every 1s");
    assert_order("nginx", "postgres", "rsync");
    assert_cell("nginx", "PID", "101");
    assert_cell("nginx", "CPU%", "90.0");
    assert_cell("rsync", "IPC", "1.20");
    assert_shown("0.40*");
    assert_shown("3 processes alive, 3 ran");
    assert_shown("q Quit");
}

TEST(keys_and_the_menu_change_the_order)
{
    publish_three(90);
    press("I");
    assert_order("postgres", "rsync", "nginx");
    assert_shown("+IPC");
    press("I");
    assert_order("nginx", "rsync", "postgres");
    press("PR");
    assert_order("rsync", "postgres", "nginx");
    press("o");
    assert_shown("(*) CPU%");
    press(ENTER);
    assert_hidden("Sort, or reverse");
    assert_order("nginx", "postgres", "rsync");
}

TEST(the_column_menu_hides_and_shows_a_column)
{
    publish_three(90);
    press("f" DOWN);
    assert_shown("[x] IPC");
    press(" ");
    assert_shown("[ ] IPC");
    press(ESC);
    assert_null(strstr(fixture.lines[assert_shown("PROGRAM")], "IPC"));
    press("f" DOWN " q");
    assert_cell("nginx", "IPC", "2.00");
}

TEST(the_filter_acts_while_it_is_typed_and_escape_clears_it)
{
    publish_three(90);
    press("/post");
    assert_shown("Filter: post");
    assert_shown("1 shown");
    assert_shown("postgres");
    assert_hidden("nginx");
    press("q");
    assert_false(dashboard_take_request(fixture.dashboard).quit);
    assert_shown("No task that ran matches the filter.");
    press("\b" ENTER);
    assert_shown("Filter: post | 1 shown");
    press(ESC);
    assert_order("nginx", "postgres", "rsync");
}

TEST(the_selection_stays_on_its_process_when_the_order_changes)
{
    publish_three(90);
    press(DOWN);
    publish_three(5);
    assert_order("postgres", "rsync", "nginx");
    press(ENTER);
    assert_shown("All > postgres (102)");
}

TEST(an_open_row_has_tabs_and_escape_restores_the_table)
{
    publish_three(90);
    press("/sync" ENTER ENTER);
    assert_shown("All > rsync (103)");
    assert_shown(" 1 Charts  2 Details  3 Suspects");
    assert_shown("IPC 1.20");
    assert_hidden("Filter: sync");
    assert_int_equal(dashboard_take_request(fixture.dashboard).detail.focus, BACKUP);
    press("2");
    assert_shown("Counted in 1s");
    assert_contains(fixture.lines[assert_shown("instructions")], "1,200,000");
    press("3");
    assert_shown("Too early to tell");
    assert_hidden("Counted in");
    resize(180, 50);
    assert_order("IPC 1.20", "Too early to tell", "Counted in 1s");
    press(ESC);
    assert_hidden("All >");
    assert_shown("Filter: sync");
    assert_int_equal(dashboard_take_request(fixture.dashboard).detail.focus, 0);
}

TEST(the_suspects_tab_names_a_suspect_and_s_opens_it)
{
    for (int second = 0; second < 30; second++) {
        struct snapshot *snapshot = new_snapshot();
        bool slow = second >= 20;
        add_process(snapshot, DATABASE, "postgres", 100, slow ? 70 : 150);
        add_process(snapshot, BACKUP, "rsync", 50, 100)->counts[FAKE_MISSES].value =
            slow ? 50000000 : 1000;
        publish(snapshot);
    }
    press("s");
    assert_shown("from 1.50 to 0.70");
    assert_shown("1. rsync (103), correlation 1.00");
    press("s");
    assert_shown("> rsync (103)");
}

TEST(rewinding_shows_an_earlier_interval_while_new_ones_arrive)
{
    publish_three(70);
    publish_three(80);
    press("[");
    publish_three(90);
    assert_shown("REWOUND");
    assert_cell("nginx", "CPU%", "70.0");
    assert_true(dashboard_take_request(fixture.dashboard).holds_history);
    press("[");
    assert_shown("The history begins here.");
    press("L");
    assert_hidden("REWOUND");
    assert_cell("nginx", "CPU%", "90.0");
}

TEST(the_help_scrolls_and_any_other_key_closes_it)
{
    publish_three(90);
    press("?");
    assert_hidden("nginx");
    assert_shown("Open the row");
    assert_contains(fixture.lines[assert_shown("details and exact counts")], " 2 ");
    press(END);
    assert_hidden("Open the row");
    assert_shown("Engine");
    resize(80, HEIGHT_MAX);
    press(HOME);
    assert_order("Open the row", "The value is unknown", "Below 0.5, the CPU mostly waits");
    press("q");
    assert_shown("nginx");
    assert_false(dashboard_take_request(fixture.dashboard).quit);
    press("q");
    assert_true(dashboard_take_request(fixture.dashboard).quit);
}

TEST(an_unknown_value_is_never_shown_as_zero)
{
    struct snapshot *snapshot = new_snapshot();
    add_process(snapshot, WEB, "nginx", 90, 200);
    struct row *row = add_process(snapshot, DATABASE, "postgres", 95, 0);
    row->counts[FAKE_INSTRUCTIONS].quality = row->counts[FAKE_MISSES].quality = QUALITY_DENIED;
    publish(snapshot);
    assert_cell("nginx", "MISSES/s", "0");
    assert_cell("postgres", "MISSES/s", "-");
    assert_cell("postgres", "IPC", "-");
    press(ENTER);
    assert_shown("IPC -");
    press("2");
    const char *line = fixture.lines[assert_shown("instructions")];
    assert_contains(line, " - ");
    assert_null(strchr(line, '0'));
}

TEST(an_untrusted_name_stays_text)
{
    struct snapshot *snapshot = new_snapshot();
    add_process(snapshot, WEB, "a\033[2J\n\r\b%s%nz", 90, 200);
    add_process(snapshot, DATABASE, "postgres", 50, 40);
    publish(snapshot);
    resize(120, 24);
    assert_cell("a?[2J???%s%nz", "PID", "101");
    assert_int_equal(assert_shown("postgres"), assert_shown("%s%nz") + 1);
    press(ENTER);
    assert_shown("All > a?[2J???%s%nz (101)");
}

TEST(every_view_survives_every_tiny_size)
{
    static const int widths[] = {1, 2, 7, 20, 39};
    static const char *const views[] = {"c", "?", "o", "f", "/n", "T", ENTER, "2", "3", "["};
    publish_three(80);
    publish_three(90);
    for (size_t view = 0; view < COUNT_OF(views); view++) {
        press(views[view]);
        for (size_t i = 0; i < COUNT_OF(widths); i++)
            for (int height = 1; height <= 12; height++)
                resize(widths[i], height);
        press(ESC);
    }
    press("L");
    resize(30, 1);
    assert_shown("nginx");
    resize(80, 24);
    assert_order("nginx", "postgres", "rsync");
}

static void click_sort_button(void)
{
    int y = assert_shown("o Sort");
    int x = (int)(strstr(fixture.lines[y], "o Sort") - fixture.lines[y]);
    char report[64];
    text_format(report, sizeof report, ESC "[<0;%d;%dM" ESC "[<0;%d;%dm", x + 1, y + 1, x + 1,
                y + 1);
    press(report);
}

static void a_click_between_a_resize_and_the_next_frame_does_nothing(void **state)
{
    (void)state;
    publish_three(80);
    dashboard_resize(fixture.dashboard);
    click_sort_button();
    assert_hidden("Sort, or reverse");
    click_sort_button();
    assert_shown("Sort, or reverse");
}

RUN_TESTS(VIEW_TEST(the_table_lists_each_process_with_its_values),
          VIEW_TEST(keys_and_the_menu_change_the_order),
          VIEW_TEST(the_column_menu_hides_and_shows_a_column),
          VIEW_TEST(the_filter_acts_while_it_is_typed_and_escape_clears_it),
          VIEW_TEST(the_selection_stays_on_its_process_when_the_order_changes),
          VIEW_TEST(an_open_row_has_tabs_and_escape_restores_the_table),
          VIEW_TEST(the_suspects_tab_names_a_suspect_and_s_opens_it),
          VIEW_TEST(rewinding_shows_an_earlier_interval_while_new_ones_arrive),
          VIEW_TEST(the_help_scrolls_and_any_other_key_closes_it),
          VIEW_TEST(an_unknown_value_is_never_shown_as_zero),
          VIEW_TEST(an_untrusted_name_stays_text), VIEW_TEST(every_view_survives_every_tiny_size),
          VIEW_TEST(a_click_between_a_resize_and_the_next_frame_does_nothing))

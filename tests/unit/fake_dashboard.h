/* A dashboard without a terminal, for the tests of its views. */
#pragma once

#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "tui/dashboard.h"
#include "unit.h"

#define ENTER "\r"
#define ESC "\033"
#define DOWN "j"
#define HOME "\033[H"
#define END "\033[F"

enum { WIDTH_MAX = 200, HEIGHT_MAX = 400, WEB = 101, DATABASE = 102, BACKUP = 103 };

/* Curses draws to a file in memory, and the keys come through a pipe, so no terminal is needed. */
static struct {
    struct run run;
    struct model model;
    struct view view;
    struct dashboard *dashboard;
    int keyboard;
    int real_stdout;
    char lines[HEIGHT_MAX][4 * WIDTH_MAX + 1];
} fixture;

static inline void draw(void)
{
    dashboard_draw(fixture.dashboard);
    for (int y = 0; y < LINES; y++)
        mvinnstr(y, 0, fixture.lines[y], 4 * WIDTH_MAX);
}

static inline void resize(int width, int height)
{
    resize_term(height, width);
    draw();
}

static inline void press(const char *keys)
{
    assert_int_equal(write(fixture.keyboard, keys, strlen(keys)), strlen(keys));
    dashboard_read_keys(fixture.dashboard);
    draw();
}

/* The number of the first line that has this text, or -1. */
static inline int find_line(const char *text)
{
    for (int y = 0; y < LINES; y++)
        if (strstr(fixture.lines[y], text))
            return y;
    return -1;
}

/* Fails with a copy of the screen, unless the text is there or not as expected. */
static inline int expect(const char *text, bool shown)
{
    int found = find_line(text);
    if ((found >= 0) != shown) {
        for (int y = 0; y < LINES; y++)
            fprintf(stderr, "%s\n", fixture.lines[y]);
        fail_msg("the screen %s '%s'", shown ? "lacks" : "has", text);
    }
    return found;
}

#define assert_shown(text) expect(text, true)
#define assert_hidden(text) expect(text, false)

static inline void assert_order(const char *first, const char *second, const char *third)
{
    assert_true(assert_shown(first) < assert_shown(second));
    assert_true(assert_shown(second) < assert_shown(third));
}

/* Checks the table's cell in the row of a process, below a right-aligned heading. */
static inline void assert_cell(const char *name, const char *heading, const char *expected)
{
    const char *headings =
        fixture.lines[find_line("PROGRAM") >= 0 ? find_line("PROGRAM") : assert_shown("COMMAND")];
    const char *line = fixture.lines[assert_shown(name)];
    assert_contains(headings, heading);
    size_t end = (size_t)(strstr(headings, heading) - headings) + strlen(heading);
    size_t start = end;
    while (start > 0 && line[start - 1] != ' ')
        start--;
    char cell[NAME_SIZE];
    text_format(cell, sizeof cell, "%.*s", (int)(end - start), line + start);
    assert_string_equal(cell, expected);
}

static inline struct snapshot *new_snapshot(void)
{
    struct snapshot *snapshot = snapshot_new(fixture.run.event_count);
    snapshot->duration = SECOND;
    snapshot->time = (int64_t)(fixture.model.ring.newest + 1) * SECOND;
    run_zero_counts(&fixture.run, snapshot->total);
    return snapshot;
}

/* `ipc` is in hundredths. */
static inline struct row *add_process(struct snapshot *snapshot, pid_t pid, const char *name,
                                      uint64_t cpu_percent, uint64_t ipc)
{
    struct row *row = fake_row(snapshot, pid, name, cpu_percent, ipc * 10000, 1000000);
    for (size_t i = FAKE_EVENTS; i < fixture.run.event_count; i++)
        row->counts[i].quality = QUALITY_UNSUPPORTED;
    snapshot->process_counts.processes++;
    return row;
}

static inline void publish(struct snapshot *snapshot)
{
    fake_publish(&fixture.model, snapshot);
    dashboard_update(fixture.dashboard);
    draw();
}

static inline void publish_three(uint64_t web_percent)
{
    struct snapshot *snapshot = new_snapshot();
    add_process(snapshot, WEB, "nginx", web_percent, 200);
    add_process(snapshot, DATABASE, "postgres", 50, 40);
    add_process(snapshot, BACKUP, "rsync", 10, 120);
    publish(snapshot);
}

/* The run counts the events of fake_run. The others that the screens want are unsupported. */
static inline void describe_run(const struct event_set *events)
{
    fixture.run = (struct run){"testhost", "perf", .cpus = 2, .event_count = events->length};
    for (size_t i = 0; i < events->length; i++) {
        struct run_event *event = &fixture.run.events[i];
        text_copy(event->name, sizeof event->name, events->events[i].name);
        text_copy(event->reason, sizeof event->reason, "no such event");
        event->quality = i < FAKE_EVENTS ? 0 : QUALITY_UNSUPPORTED;
        /* No counter gives the time spent waiting. */
        text_copy(event->encoding, sizeof event->encoding, i < FAKE_WAIT ? "type=0" : "");
    }
}

static inline int open_dashboard(void **state)
{
    (void)state;
    struct error error;
    const struct column_registry *registry = fake_registry();
    struct view_options options = {
        .sort = "cpu_percent", .min_cpu = 1, .ascii = true, .frequency = FREQUENCY_DEFAULT};
    assert_true(view_init(&fixture.view, &options, MEDIUM_DASHBOARD, registry, &error));
    describe_run(registry->events);
    model_init(&fixture.model, &fixture.run, HISTORY_DEFAULT, true);

    int keys[2];
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    assert_int_equal(pipe(keys), 0);
    fflush(stdout);
    fixture.keyboard = keys[1];
    fixture.real_stdout = dup(STDOUT_FILENO);
    dup2(keys[0], STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(keys[0]);
    close(null);

    setenv("TERM", "xterm", 1);
    setlocale(LC_CTYPE, "C.UTF-8");
    struct dashboard_data data = {&fixture.model, .interval = SECOND};
    fixture.dashboard = dashboard_open(&fixture.view, &data, &error);
    assert_non_null(fixture.dashboard);
    draw();
    resize(80, 24);
    return 0;
}

static inline int close_dashboard(void **state)
{
    (void)state;
    dashboard_close(fixture.dashboard);
    model_free(&fixture.model);
    dup2(fixture.real_stdout, STDOUT_FILENO);
    close(fixture.real_stdout);
    close(fixture.keyboard);
    return 0;
}

#define VIEW_TEST(name) cmocka_unit_test_setup_teardown(name, open_dashboard, close_dashboard)

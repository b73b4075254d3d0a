#include "tui/time_cursor.h"

#include "config/time_spec.h"
#include "util/text.h"

enum { SLOWEST = -2, FASTEST = 10, GROWTH_POLL_MS = 250, IDLE_POLL_MS = 1000, FRAME_MS = 50 };

static void show_recorded(struct time_cursor *cursor, uint64_t number)
{
    cursor->run_changed |= cursor->run_id != cursor->window->header->id;
    cursor->run_id = cursor->window->header->id;
    history_cursor_hold(&cursor->shown, cursor->live, number);
}

static void set_playing(struct time_cursor *cursor, bool playing)
{
    cursor->playing = playing;
    cursor->shown_at = clock_read(CLOCK_MONOTONIC);
}

void time_cursor_start(struct time_cursor *cursor, uint64_t number)
{
    show_recorded(cursor, number);
    set_playing(cursor, true);
}

void time_cursor_go(struct time_cursor *cursor, uint64_t number)
{
    if (cursor->window) {
        cursor->playing = false;
        show_recorded(cursor, replay_window_go(cursor->window, number));
        return;
    }
    bool was_past = time_cursor_in_past(cursor);
    history_cursor_go(&cursor->shown, cursor->live, number);
    /* A run that has ended shows its totals, but a user who rewinds wants to see an interval. */
    if (cursor->totals && was_past != time_cursor_in_past(cursor))
        *cursor->totals = was_past;
}

void time_cursor_go_to_time(struct time_cursor *cursor, int64_t time)
{
    cursor->playing = false;
    if (cursor->window)
        show_recorded(cursor, replay_window_go_to_time(cursor->window, time));
    else
        time_cursor_go(cursor, ring_find_time(&cursor->live->ring, time));
}

bool time_cursor_go_to_text(struct time_cursor *cursor, const char *text, struct error *error)
{
    const struct ring *ring = &cursor->live->ring;
    struct time_spec spec;
    if (!time_spec_parse(&spec, text, error))
        return false;
    if (ring->length == 0)
        return true;
    struct period extent = {ring_at(ring, 0)->time - ring_span(ring), ring_at(ring, 0)->time};
    if (cursor->window)
        extent = cursor->window->extent;
    const struct snapshot *shown = ring_at(&time_cursor_model(cursor)->ring, 0);
    int64_t middle = shown->time - shown->duration / 2;
    int64_t time = spec.kind == TIME_SPEC_AFTER ? middle + spec.offset
                   : spec.kind == TIME_SPEC_BEFORE
                       ? middle - spec.offset
                       : time_spec_resolve(&spec, extent.start, extent.end, shown->time);
    time_cursor_go_to_time(cursor, time);
    shown = ring_at(&time_cursor_model(cursor)->ring, 0);
    if (shown && (time > shown->time || time + SECOND < shown->time - shown->duration))
        return error_fail(error, "There is nothing from that time. This is the nearest.");
    return true;
}

/* The nearest snapshot that is a minute or more away, or else one past the oldest or the newest. */
static uint64_t minute_away(const struct ring *ring, uint64_t from, bool later)
{
    size_t age = ring_age(ring, from);
    int64_t start = ring_offset(ring, age);
    /* Intervals do not end exactly on time, and sixty of one second must count as a minute. */
    int64_t minute = MINUTE - 5 * MILLISECOND;
    while (later && age < ring->length && start - ring_offset(ring, age) < minute)
        age--;
    while (!later && age < ring->length && ring_offset(ring, age) - start < minute)
        age++;
    return age == SIZE_MAX ? ring->newest + 1 : ring->newest - age;
}

bool time_cursor_step(struct time_cursor *cursor, bool later, bool by_minute)
{
    const struct ring *ring = &cursor->live->ring;
    uint64_t number = time_cursor_model(cursor)->ring.newest;
    if (ring->length == 0)
        return true;
    if (!later && number == ring_oldest(ring) && !(cursor->window && cursor->window->earlier))
        return false;
    uint64_t neighbour = later ? number + 1 : number - 1;
    time_cursor_go(cursor, by_minute ? minute_away(ring, number, later) : neighbour);
    return true;
}

void time_cursor_go_to_end(struct time_cursor *cursor)
{
    if (cursor->live->ring.length == 0)
        return;
    if (cursor->window)
        time_cursor_start(cursor, replay_window_go_to_time(cursor->window, INT64_MAX));
    else
        time_cursor_go(cursor, cursor->live->ring.newest);
}

void time_cursor_toggle_pause(struct time_cursor *cursor)
{
    if (cursor->window)
        set_playing(cursor, !cursor->playing);
    else if (time_cursor_in_past(cursor))
        time_cursor_go(cursor, cursor->live->ring.newest);
    else
        history_cursor_pause(&cursor->shown, cursor->live);
}

void time_cursor_change_speed(struct time_cursor *cursor, int steps)
{
    cursor->speed = MAX(MIN(cursor->speed + steps, (int)FASTEST), (int)SLOWEST);
    set_playing(cursor, true);
}

static bool is_at_end(const struct time_cursor *cursor)
{
    return cursor->shown.number == cursor->live->ring.newest &&
           cursor->window->reading != READ_DONE;
}

/* How long the interval after the snapshot with this number takes at the present speed. */
static int64_t next_duration(const struct time_cursor *cursor, uint64_t number)
{
    const struct ring *ring = &cursor->live->ring;
    const struct snapshot *next = ring_at(ring, ring_age(ring, MIN(number + 1, ring->newest)));
    int64_t duration = next ? MAX(next->duration, MILLISECOND) : MILLISECOND;
    return cursor->speed < 0 ? duration << -cursor->speed : duration >> cursor->speed;
}

int time_cursor_timeout_ms(const struct time_cursor *cursor)
{
    bool grows = cursor->window->reading == READ_WAITING;
    if (!cursor->playing)
        return grows ? IDLE_POLL_MS : -1;
    if (is_at_end(cursor))
        return grows ? GROWTH_POLL_MS : IDLE_POLL_MS;
    int64_t due = cursor->shown_at + next_duration(cursor, cursor->shown.number);
    int64_t left = (due - clock_read(CLOCK_MONOTONIC)) / MILLISECOND + 1;
    return (int)MAX(MIN(left, IDLE_POLL_MS), FRAME_MS);
}

bool time_cursor_play(struct time_cursor *cursor)
{
    uint64_t newest = cursor->live->ring.newest;
    uint64_t number = cursor->shown.number;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    /* After a stall, the replay goes on from where it was and does not catch up. */
    cursor->shown_at = MAX(cursor->shown_at, now - next_duration(cursor, number) - SECOND / 4);
    while (cursor->playing && number < newest + (number == cursor->shown.number) &&
           now - cursor->shown_at >= next_duration(cursor, number) && !is_at_end(cursor))
        cursor->shown_at += next_duration(cursor, number++);
    if (number == cursor->shown.number && cursor->window->reading == READ_DONE)
        return false;
    /* This also reads whatever has been appended to the recording. */
    uint64_t reached = replay_window_go(cursor->window, number);
    if (number == cursor->shown.number && cursor->live->ring.newest == newest)
        return false;
    show_recorded(cursor, reached);
    return true;
}

void time_cursor_describe(const struct time_cursor *cursor, char *text, size_t size)
{
    if (is_at_end(cursor) && cursor->window->reading == READ_END)
        text_copy(text, size, " END ");
    else if (!cursor->playing)
        text_copy(text, size, " PAUSED ");
    else if (cursor->window->reading == READ_WAITING &&
             cursor->shown.number + 1 >= cursor->live->ring.newest)
        text_copy(text, size, " FOLLOWING ");
    else
        text_format(text, size, cursor->speed < 0 ? " PLAYING x1/%d " : " PLAYING x%d ",
                    1 << (cursor->speed < 0 ? -cursor->speed : cursor->speed));
}

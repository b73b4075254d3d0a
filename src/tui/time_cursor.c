/* Moving the whole screen through the history, or through a recording. */
#include "config/time_spec.h"
#include "tui/parts.h"
#include "util/text.h"

static uint64_t shown_number(const struct dashboard *dashboard)
{
    return shown_model(dashboard)->ring.newest;
}

static int64_t shown_time(const struct dashboard *dashboard)
{
    return ring_at(&shown_model(dashboard)->ring, 0)->time;
}

void travel_to(struct dashboard *dashboard, uint64_t number)
{
    bool was_past = shows_past(dashboard);
    if (replays_file(dashboard)) {
        player_go(dashboard, number);
        return;
    }
    history_cursor_go(&dashboard->moment, dashboard->live, number);
    /* A run that has ended shows its totals, but whoever goes back wants to see an interval. */
    if (dashboard->ends_in_totals && was_past != shows_past(dashboard))
        dashboard->view->options.totals = was_past;
}

void travel_to_time(struct dashboard *dashboard, int64_t time)
{
    if (replays_file(dashboard))
        player_go_to_time(dashboard, time);
    else
        travel_to(dashboard, ring_find_time(&dashboard->live->ring, time));
}

/* The nearest snapshot that is a minute or more away, or else one past the oldest or the newest. */
static uint64_t minute_away(const struct ring *ring, uint64_t from, bool later)
{
    size_t age = ring_age(ring, from);
    /* Ticks are not exactly on time, and sixty of a second are to be a minute. */
    int64_t start = ring_offset(ring, age);
    int64_t minute = MINUTE - 5 * MILLISECOND;
    while (later && age < ring->length && start - ring_offset(ring, age) < minute)
        age--;
    while (!later && age < ring->length && ring_offset(ring, age) - start < minute)
        age++;
    return age == SIZE_MAX ? ring->newest + 1 : ring->newest - age;
}

void travel_step(struct dashboard *dashboard, int key)
{
    const struct ring *ring = &dashboard->live->ring;
    uint64_t number = shown_number(dashboard);
    bool replays = replays_file(dashboard);
    if (ring->length == 0)
        return;
    if ((key == '[' || key == '{') && number == ring_oldest(ring) &&
        !(replays && dashboard->player.window->earlier)) {
        dashboard_say(dashboard,
                      replays ? "The recording begins here." : "The history begins here.");
    } else if (key == '[' || key == ']') {
        travel_to(dashboard, key == '[' ? number - 1 : number + 1);
    } else if (key != 'L') {
        travel_to(dashboard, minute_away(ring, number, key == '}'));
    } else if (replays) {
        player_go_to_time(dashboard, INT64_MAX);
        player_toggle(dashboard);
    } else {
        travel_to(dashboard, ring->newest);
    }
}

void travel_to_typed(struct dashboard *dashboard, const char *text)
{
    const struct ring *ring = &dashboard->live->ring;
    struct time_spec when;
    struct error error;
    if (!time_spec_parse(&when, text, &error)) {
        dashboard_say(dashboard, error.message);
        return;
    }
    if (ring->length == 0)
        return;
    struct period extent = {ring_at(ring, 0)->time - ring_span(ring), ring_at(ring, 0)->time};
    if (replays_file(dashboard))
        extent = dashboard->player.window->extent;
    int64_t now = shown_time(dashboard);
    int64_t slack = ring_at(&shown_model(dashboard)->ring, 0)->duration / 2;
    int64_t time = when.kind == TIME_SPEC_AFTER ? now + when.offset - slack
                   : when.kind == TIME_SPEC_BEFORE
                       ? now - when.offset - slack
                       : time_spec_resolve(&when, extent.start, extent.end, now);
    travel_to_time(dashboard, time);
    const struct snapshot *found = ring_at(&shown_model(dashboard)->ring, 0);
    if (found && (time > found->time || time + SECOND < found->time - found->duration))
        dashboard_say(dashboard, "There is nothing from that time. This is the nearest.");
}

void travel_to_spike(struct dashboard *dashboard, int key)
{
    scrubber_refresh(dashboard);
    uint64_t peak = timeline_next_spike(&dashboard->timeline, shown_number(dashboard), key == 'n');
    if (peak)
        travel_to(dashboard, peak);
    else
        text_format(dashboard->message, sizeof dashboard->message, "No %s spike%s.",
                    key == 'n' ? "later" : "earlier",
                    shows_part_of_file(dashboard) ? " on this part of the timeline" : "");
}

void travel_pause(struct dashboard *dashboard, int key)
{
    (void)key;
    if (replays_file(dashboard))
        player_toggle(dashboard);
    else if (shows_past(dashboard))
        travel_to(dashboard, dashboard->live->ring.newest);
    else
        dashboard->out_of_memory |= !history_cursor_pause(&dashboard->moment, dashboard->live);
}

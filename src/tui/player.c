/* Playing a recording. The moment that is shown is always one of the window's. */
#include "tui/parts.h"
#include "util/text.h"

enum { SLOWEST = -2, FASTEST = 10, GROWTH_POLL_MS = 250, IDLE_POLL_MS = 1000, FRAME_MS = 50 };

static void show(struct dashboard *dashboard, uint64_t number)
{
    struct player *player = &dashboard->player;
    if (player->run != player->window->header->id)
        dashboard_restart(dashboard);
    player->run = player->window->header->id;
    history_cursor_hold(&dashboard->moment, dashboard->live, number);
    dashboard->stale = true;
}

void player_start(struct dashboard *dashboard, uint64_t number)
{
    show(dashboard, number);
    player_toggle(dashboard);
}

void player_go(struct dashboard *dashboard, uint64_t number)
{
    dashboard->player.playing = false;
    show(dashboard, replay_window_go(dashboard->player.window, number));
}

void player_go_to_time(struct dashboard *dashboard, int64_t time)
{
    dashboard->player.playing = false;
    show(dashboard, replay_window_go_to_time(dashboard->player.window, time));
}

void player_toggle(struct dashboard *dashboard)
{
    dashboard->player.playing = !dashboard->player.playing;
    dashboard->player.shown_at = clock_read(CLOCK_MONOTONIC);
}

void player_change_speed(struct dashboard *dashboard, int key)
{
    struct player *player = &dashboard->player;
    if (!player->window) {
        dashboard_say(dashboard, "Only a replay of a file has a speed.");
        return;
    }
    player->speed = MAX(MIN(player->speed + (key == '.' ? 1 : -1), (int)FASTEST), (int)SLOWEST);
    player->playing = false;
    player_toggle(dashboard);
}

static bool is_at_end(const struct dashboard *dashboard)
{
    return dashboard->moment.number == dashboard->live->ring.newest &&
           dashboard->player.window->reading != READ_DONE;
}

/* How long the interval after the one that is shown takes at this speed. */
static int64_t next_length(const struct dashboard *dashboard, uint64_t number)
{
    const struct ring *ring = &dashboard->live->ring;
    int speed = dashboard->player.speed;
    const struct snapshot *next = ring_at(ring, ring_age(ring, MIN(number + 1, ring->newest)));
    int64_t duration = next ? MAX(next->duration, MILLISECOND) : MILLISECOND;
    return speed < 0 ? duration << -speed : duration >> speed;
}

int dashboard_play_timeout_ms(const struct dashboard *dashboard)
{
    const struct player *player = &dashboard->player;
    bool grows = player->window->reading == READ_WAITING;
    if (!player->playing)
        return grows ? IDLE_POLL_MS : -1;
    if (is_at_end(dashboard))
        return grows ? GROWTH_POLL_MS : IDLE_POLL_MS;
    int64_t due = player->shown_at + next_length(dashboard, dashboard->moment.number);
    int64_t left = (due - clock_read(CLOCK_MONOTONIC)) / MILLISECOND + 1;
    return (int)MAX(MIN(left, IDLE_POLL_MS), FRAME_MS);
}

void dashboard_play(struct dashboard *dashboard)
{
    struct player *player = &dashboard->player;
    const struct ring *ring = &dashboard->live->ring;
    uint64_t newest = ring->newest;
    uint64_t number = dashboard->moment.number;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    /* After a stall it goes on from where it was, rather than catch up. */
    player->shown_at = MAX(player->shown_at, now - next_length(dashboard, number) - SECOND / 4);
    while (player->playing && number < newest + (number == dashboard->moment.number) &&
           now - player->shown_at >= next_length(dashboard, number) && !is_at_end(dashboard))
        player->shown_at += next_length(dashboard, number++);
    if (number == dashboard->moment.number && player->window->reading == READ_DONE)
        return;
    /* This also looks whether the recording has grown. */
    uint64_t settled = replay_window_go(player->window, number);
    if (number != dashboard->moment.number || ring->newest != newest)
        show(dashboard, settled);
}

void player_describe(const struct dashboard *dashboard, char *text, size_t size)
{
    const struct player *player = &dashboard->player;
    if (is_at_end(dashboard) && player->window->reading == READ_END)
        text_copy(text, size, " END ");
    else if (!player->playing)
        text_copy(text, size, " PAUSED ");
    else if (player->window->reading == READ_WAITING &&
             dashboard->moment.number + 1 >= dashboard->live->ring.newest)
        text_copy(text, size, " FOLLOWING ");
    else
        text_format(text, size, player->speed < 0 ? " PLAYING x1/%d " : " PLAYING x%d ",
                    1 << (player->speed < 0 ? -player->speed : player->speed));
}

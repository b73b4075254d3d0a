/* Chooses the snapshot that the dashboard shows, from a live run's history or from a recording. */
#pragma once

#include "model/history_cursor.h"
#include "model/replay_window.h"

struct time_cursor {
    const struct model *live;    /* all the snapshots that are in memory */
    struct history_cursor shown; /* a replay always holds a snapshot here */
    bool *totals;                /* the totals option, if a finished run has switched it on */

    /* Only for the replay of a file. */
    struct replay_window *window; /* NULL if this is no replay */
    uint64_t run_id;
    bool run_changed; /* the cursor has entered another run; dashboard_update clears this */
    bool playing;
    int speed;        /* as a power of two */
    int64_t shown_at; /* when the shown snapshot was due, on the monotonic clock */
};

static inline const struct model *time_cursor_model(const struct time_cursor *cursor)
{
    return history_cursor_model(&cursor->shown, cursor->live);
}

/* Whether the cursor holds a snapshot, rather than follow the newest. */
static inline bool time_cursor_in_past(const struct time_cursor *cursor)
{
    return cursor->shown.number != 0;
}

/* Whether the recording has snapshots that are not in memory. */
static inline bool time_cursor_has_more(const struct time_cursor *cursor)
{
    return cursor->window && (cursor->window->earlier || cursor->window->reading == READ_DONE);
}

/* These go to the nearest snapshot that there is, and pause a replay. */
void time_cursor_go(struct time_cursor *cursor, uint64_t number);
void time_cursor_go_to_time(struct time_cursor *cursor, int64_t time);

/* Goes to a time such as "04:00:30" or "-5m". If no snapshot has that time, goes near and fails. */
bool time_cursor_go_to_text(struct time_cursor *cursor, const char *text, struct error *error);

/* Moves by an interval or by a minute. Returns false if there is nothing earlier to go to. */
bool time_cursor_step(struct time_cursor *cursor, bool later, bool by_minute);

/* Follows the newest snapshot again. */
void time_cursor_go_to_end(struct time_cursor *cursor);
void time_cursor_toggle_pause(struct time_cursor *cursor);

/* The rest is only for a replay. Doubles the speed `steps` times, or halves it, and plays. */
void time_cursor_change_speed(struct time_cursor *cursor, int steps);

/* Moves on as far as is due. Returns whether the model that is shown has changed. */
bool time_cursor_play(struct time_cursor *cursor);

/* When to call time_cursor_play next, or -1 for never. */
int time_cursor_timeout_ms(const struct time_cursor *cursor);

/* Shows a snapshot that is in memory, and starts to play. */
void time_cursor_start(struct time_cursor *cursor, uint64_t number);

/* " PAUSED ", " PLAYING x2 " and so on. */
void time_cursor_describe(const struct time_cursor *cursor, char *text, size_t size);

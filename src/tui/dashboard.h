/* The interactive display, as the rest of pmctop uses it: it draws the model and handles keys. */
#pragma once

#include "model/replay_window.h"
#include "view/view.h"

struct dashboard;

/* What the dashboard asks the main loop to do. */
struct dashboard_request {
    int64_t interval;
    struct sampling_detail detail;
    bool holds_history; /* the user looks at the past, so old snapshots must not expire */
    bool save;          /* write the history to a file, once */
    bool quit;
    const struct view_options *saved_table; /* save the view, whose table has these; or NULL */
};

/* What the dashboard shows. Everything that this struct points to must outlive the dashboard. */
struct dashboard_data {
    const struct model *model;
    int64_t interval;
    const struct run_header *recorded; /* NULL if this process does the counting */
    struct replay_window *window; /* for the replay of a file, which the dashboard moves itself */
    const struct machine_info *facts; /* about the run, or NULL */
    uint64_t first;                   /* the number of the window's snapshot to show first */
};

/* Whether this terminal can show a dashboard at all. */
bool dashboard_check(struct error *error);

/* Takes over the terminal. The view must outlive the dashboard. */
struct dashboard *dashboard_open(struct view *view, const struct dashboard_data *data,
                                 struct error *error);

/* Restores the terminal. */
void dashboard_close(struct dashboard *dashboard);

/* To be called after each change of the model, before any other call. */
void dashboard_update(struct dashboard *dashboard);

/* The snapshots of another run are about to come: closes all rows, and returns to the present. */
void dashboard_restart(struct dashboard *dashboard);

/* Says why no more snapshots will come. With `totals`, also switches to the totals. */
void dashboard_end(struct dashboard *dashboard, const char *why, bool totals);

/* `silence` is how long an overdue source has sent nothing, or 0 if the source is on time. */
void dashboard_set_silence(struct dashboard *dashboard, int64_t silence);

/* Shows a message in the status line until the next key. */
void dashboard_say(struct dashboard *dashboard, const char *text);

/* For a replay: dashboard_play advances it, and is due again after the timeout (-1 for never). */
void dashboard_play(struct dashboard *dashboard);
int dashboard_play_timeout_ms(const struct dashboard *dashboard);

/* Acts on the keys that wait on standard input, which must be readable. */
void dashboard_read_keys(struct dashboard *dashboard);

struct dashboard_request dashboard_take_request(struct dashboard *dashboard);

/* Skips the frame if the terminal is not ready for it. */
void dashboard_draw(struct dashboard *dashboard);

/* After a draw: false if pmctop runs in the background, and must not read keys. */
bool dashboard_has_terminal(const struct dashboard *dashboard);

/* After a draw: whether to draw again once standard output is writable. */
bool dashboard_is_blocked(const struct dashboard *dashboard);

/* Gives the terminal back for a while. The next draw takes it again. */
void dashboard_suspend(struct dashboard *dashboard);
void dashboard_resize(struct dashboard *dashboard);

/* Calls `take` with the names and the help of each key. For a heading, `keys` is empty. */
void dashboard_list_keys(void (*take)(void *context, const char *keys, const char *help),
                         void *context);

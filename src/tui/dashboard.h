/* The interactive view. It draws what the model holds, and turns keys into changes of the view. */
#pragma once

#include "model/replay_window.h"
#include "view/view.h"

struct dashboard;

/* What the dashboard asks of whoever feeds it. */
struct dashboard_request {
    int64_t interval;
    struct sampling_detail detail;
    bool holds_history; /* see struct ring */
    bool save;          /* the history, once */
    bool quit;
};

/* What it shows. All that this points to must outlive the dashboard. */
struct dashboard_feed {
    const struct model *model;
    int64_t interval;
    const struct run_header *recorded; /* NULL if the counting is done here and now */
    struct replay_window *window; /* for the replay of a file, which the dashboard moves itself */
    uint64_t first;               /* the snapshot of that to begin with */
};

/* Whether this terminal can show a dashboard at all. */
bool dashboard_check(struct error *error);

/* Takes the terminal. The view must outlive the dashboard. */
struct dashboard *dashboard_open(struct view *view, const struct dashboard_feed *feed,
                                 struct error *error);

/* Restores the terminal. */
void dashboard_close(struct dashboard *dashboard);

/* To be called after each change of the model, before any other call. */
void dashboard_update(struct dashboard *dashboard);

/* The snapshots of another run are about to come: closes all rows, and leaves the past. */
void dashboard_restart(struct dashboard *dashboard);

/* No more snapshots will come: says why, and shows the totals or stays as it is. */
void dashboard_end(struct dashboard *dashboard, const char *why, bool totals);

/* For how long the source has not been heard from, if that is too long; else 0. */
void dashboard_set_silence(struct dashboard *dashboard, int64_t silence);

/* Shows an answer until the next key. */
void dashboard_say(struct dashboard *dashboard, const char *text);

/* With a window: moves on as far as is due, and tells when to call that next; -1 for never. */
void dashboard_play(struct dashboard *dashboard);
int dashboard_play_timeout_ms(const struct dashboard *dashboard);

/* Acts on the keys that wait on standard input, which must be readable. */
void dashboard_read_keys(struct dashboard *dashboard);

struct dashboard_request dashboard_take_request(struct dashboard *dashboard);

/* It leaves out a frame that the terminal is not ready for. Returns false without memory. */
bool dashboard_draw(struct dashboard *dashboard);

/* After a draw: false if pmctop runs in the background, and must not read keys. */
bool dashboard_has_terminal(const struct dashboard *dashboard);

/* After a draw: whether to draw again once standard output is writable. */
bool dashboard_is_blocked(const struct dashboard *dashboard);

/* Gives the terminal back for a while. The next draw takes it again. */
void dashboard_suspend(struct dashboard *dashboard);
void dashboard_resize(void);

/* Gives each key's names and its help. A heading has no names. */
void dashboard_list_keys(void (*take)(void *context, const char *keys, const char *help),
                         void *context);

/* What the parts of the dashboard share. */
#pragma once

#include "analysis/suspects.h"
#include "analysis/timeline.h"
#include "model/history_cursor.h"
#include "tui/dashboard.h"
#include "tui/terminal.h"
#include "view/column_layout.h"

enum mode {
    MODE_TABLE,
    MODE_FILTER,
    MODE_INTERVAL,
    MODE_TIME,
    MODE_HELP,
    MODE_SORT_MENU,
    MODE_COLUMN_MENU
};
enum tab { TAB_CHARTS, TAB_DETAILS, TAB_SUSPECTS, TABS };
enum { TRAIL_MAX = 16, HOTSPOTS_MAX = 128 };

/* A row that was opened, and how the table stood before that. */
struct step {
    struct target opened;
    struct entity *selected;
    enum grouping grouping;
    bool tree;
    char filter[FILTER_SIZE];
    size_t top;
    bool resorted; /* the members have no value for the sort column, which was this */
    struct column sort;
    bool reverse;
};

/* A click at `y` and `x` from the corner of a hotspot, with that one's argument. */
struct click {
    int argument;
    int y;
    int x;
};

/* Keys that were read since it was drawn may have outdated its argument. */
struct hotspot {
    struct box box;
    void (*run)(struct dashboard *dashboard, struct click click);
    int argument;
};

/* The replay of a file. */
struct player {
    struct replay_window *window; /* NULL if there is none */
    uint64_t run;
    bool playing;
    int speed;        /* as a power of two */
    int64_t shown_at; /* when the moment that is shown was due, on the monotonic clock */
};

struct dashboard {
    struct terminal terminal;
    struct view *view;
    const struct model *live;
    const struct run_header *recorded; /* NULL if the counting is done here and now */
    struct player player;
    struct history_cursor moment;
    struct result result;
    struct layout layout;
    struct timeline timeline;
    bool stale; /* the result must not be used before selection_refresh */
    bool out_of_memory;

    /* Until the user moves it, the cursor stays on the first row, whichever task that is. */
    struct entity *selected;
    size_t cursor;
    size_t top; /* the first row on the screen */
    int page;   /* how many rows fit */
    struct map folded;

    struct step trail[TRAIL_MAX];
    size_t depth;
    enum tab tab;
    bool suspects_shown;          /* in the last frame */
    bool zoomed_out;              /* the charts have the whole history */
    struct suspect_search search; /* into the row that is open */

    enum mode mode;
    int help_top;
    int menu_cursor;
    int menu_top;
    int64_t interval;
    char typed[48];            /* the interval or the time being typed */
    char message[NOTICE_SIZE]; /* the answer to the last key */
    char ending[NOTICE_SIZE];  /* why no more snapshots come */
    bool ends_in_totals;
    int64_t silence; /* for how long nothing has come that should have, or 0 */
    bool save;
    bool quit;

    struct hotspot hotspots[HOTSPOTS_MAX]; /* of the last frame; the later cover the earlier */
    size_t hotspot_count;
};

static inline const struct model *shown_model(const struct dashboard *dashboard)
{
    return history_cursor_model(&dashboard->moment, dashboard->live);
}

static inline bool shows_past(const struct dashboard *dashboard)
{
    return dashboard->moment.number != 0;
}

static inline bool replays_file(const struct dashboard *dashboard)
{
    return dashboard->player.window != NULL;
}

/* Whether the recording has more than the timeline. */
static inline bool shows_part_of_file(const struct dashboard *dashboard)
{
    const struct replay_window *window = dashboard->player.window;
    return window && (window->earlier || window->reading == READ_DONE);
}

static inline bool shows_prompt(const struct dashboard *dashboard)
{
    return dashboard->mode >= MODE_FILTER && dashboard->mode <= MODE_TIME;
}

static inline enum amounts shown_amounts(const struct dashboard *dashboard)
{
    return dashboard->view->options.totals ? AMOUNTS_TOTALS : AMOUNTS_RATES;
}

/* NULL if no row is open. */
static inline const struct target *opened_target(const struct dashboard *dashboard)
{
    return dashboard->depth ? &dashboard->trail[dashboard->depth - 1].opened : NULL;
}

static inline bool shows_menu(const struct dashboard *dashboard)
{
    return dashboard->mode == MODE_SORT_MENU || dashboard->mode == MODE_COLUMN_MENU;
}

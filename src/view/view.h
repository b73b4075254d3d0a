/* What the user has chosen to see. The dashboard and every kind of output start from this. */
#pragma once

#include "view/screen.h"

/* The choices as typed. */
struct view_options {
    const char *screen;        /* NULL for the usual one */
    const char *columns;       /* NULL for the screen; with a leading '+', added to it */
    const char *usual_columns; /* of JSON and CSV; NULL for those of both usual screens */
    const char *sort;          /* NULL for the default */
    bool reverse;
    double min_cpu;
    enum grouping grouping;
    bool tree;
    bool idle;
    bool totals;
    bool cmdline;
    bool ascii;
    bool color;
    bool no_mouse;
    bool records; /* the snapshots are kept for other views too */
    size_t limit;
    char filter[FILTER_SIZE];
    size_t user_events; /* after task_clock, this many of the run's events come from -e */
};

enum medium {
    MEDIUM_DASHBOARD,
    MEDIUM_TABLE,
    MEDIUM_DATA, /* JSON and CSV */
};

struct view {
    struct view_options options;
    enum medium medium;
    struct columns columns;
    struct column sort;
    struct column cpu; /* stands in for the sort column in the history of a text */

    struct columns offered; /* every column of its screens; for the dashboard, of its menus too */
    struct screen screens[SCREENS_MAX + 1];
    size_t screen_count;
    size_t screen;
    struct screen requested;         /* the columns that the user named, which every screen has */
    struct event_mask named_events;  /* those of -e, --sort and --columns */
    struct event_mask steady_events; /* those that are counted whatever is shown */
};

/* Checks the names in `options`, and adds all the events that the view may come to need. */
bool view_init(struct view *view, const struct view_options *options, enum medium medium,
               const struct column_registry *registry, struct error *error);

/* Takes on the columns and the order of one of its screens. */
void view_show_screen(struct view *view, size_t index);

/* What the sampler must gather for what is shown now. */
struct sampling_detail view_detail(const struct view *view);

/* Whether the run can count all that a column needs, and does so now. */
bool view_counts(const struct view *view, const struct column *column, const struct run *run);

/* The query points to the view. */
struct query view_query(const struct view *view);

/* The dashboard's header shows the first few of these that are counted. NULL past the last. */
const char *view_gauge_name(size_t index);

/* One of those, by its name. */
const struct column *view_gauge(const struct view *view, const char *name);

bool view_is_sorted_by(const struct view *view, const struct column *column);

/* Sorts by a column, or reverses the order if it is the sort column already. */
void view_sort_by(struct view *view, const struct column *column);

/* Sorts by CPU if the rows now have no value for the sort column. Returns whether it did. */
bool view_mend_sort(struct view *view);

/* What stands for a task in the command's column: its name, or on request its command line. */
const char *view_command(const struct view *view, const struct entity *task);

/* The column that the history draws. */
const struct column *view_history_column(const struct view *view);

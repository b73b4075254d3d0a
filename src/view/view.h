/* What the user has chosen to see. The dashboard and every kind of output start from this. */
#pragma once

#include "view/screen.h"

struct saved_view;

/* The command line's choices, before their names are checked. */
struct view_options {
    const char *screen;  /* NULL for the default screen */
    const char *columns; /* replaces the screen's columns, or with a leading '+' adds to them */
    const char *default_columns; /* replaces the default columns of JSON and CSV, unless NULL */
    const char *sort;            /* NULL for the default */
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
    bool is_recorded;  /* the run is being recorded, and a replay may show another view */
    bool finds_causes; /* a report needs the events that explain a slowdown, whatever its columns */
    size_t limit;
    char filter[FILTER_SIZE];
    const struct saved_view *saved; /* whose changes the dashboard's screens get; or NULL */
    size_t user_events; /* after task_clock, this many of the run's events come from -e */

    bool profile;              /* all that is counted is sampled, from the start */
    const char *profile_event; /* NULL for the default */
    uint64_t frequency;
};

struct view {
    struct view_options options;
    enum medium medium;
    struct columns columns;
    struct columns function_columns; /* shown in place of `columns` while the rows are functions */
    struct column sort;
    struct column cpu; /* CPU%, which is used wherever the sort column cannot be */

    struct columns available; /* the columns of all screens, and of the dashboard's menus */
    struct screen screens[SCREENS_MAX + 1];
    size_t screen_count;
    size_t screen;
    struct screen requested;          /* the columns that the user named, which every screen has */
    struct event_mask named_events;   /* the events of -e, --sort and --columns */
    bool names_program;               /* --sort or --columns has that column */
    struct event_mask always_counted; /* the events that are counted whatever is shown */
    size_t profile_event;             /* the index of --profile-event, or PROFILE_EVENT_DEFAULT */
};

/* Checks the names in `options`, and adds all the events that the view may come to need. */
bool view_init(struct view *view, const struct view_options *options, enum medium medium,
               const struct column_registry *registry, struct error *error);

/* The part of view_init that adds the event of --profile-event, and gives its index. */
bool view_find_profile_event(const struct view_options *options, struct event_set *events,
                             size_t *index, struct error *error);

/* Switches to the columns and the sort order of one of the view's screens, with its changes. */
void view_show_screen(struct view *view, size_t index);

/* Keeps the present columns and order as the changes of the screen that is shown. */
void view_note_changes(struct view *view);

/* The columns of the view's grouping. */
const struct columns *view_columns(const struct view *view);
struct columns *view_edit_columns(struct view *view);

/* Each column that a menu can offer for the view's grouping, or NULL past the last. */
const struct column *view_offered_column(const struct view *view, size_t index);

/* What the sampler must collect for what is shown now. */
struct sampling_detail view_detail(const struct view *view);

/* Whether every event that a column needs is being counted now. */
bool view_is_counting(const struct view *view, const struct column *column, const struct run *run);

/* The query for the view's rows. The view must outlive the query. */
struct query view_query(const struct view *view);

/* The view's filter, which can compare the `available` columns. The view must outlive it. */
struct filter view_filter(const struct view *view);

struct filter_needs {
    bool compares; /* the value of any column */
    struct event_mask events;
    bool memory;
    bool swap;
    struct error fault; /* as from matcher_fault */
};

struct filter_needs view_filter_needs(const struct view *view);

/* The part of view_init that makes the columns which the filter compares available. */
void view_add_filter_columns(struct view *view, const struct column_registry *registry);

/*
 * The name of each gauge, or NULL past the last. A gauge is a column whose total can be shown in
 * the dashboard's header. The header shows the first few gauges that are being counted.
 */
const char *view_gauge_name(size_t index);

/* A gauge's column. Only the dashboard's view has them all. */
const struct column *view_gauge(const struct view *view, const char *name);

bool view_is_sorted_by(const struct view *view, const struct column *column);

/* Sorts by a column, or reverses the order if it is the sort column already. */
void view_sort_by(struct view *view, const struct column *column);

/* Sorts by CPU% or SELF%, and returns true, if the grouping has no values for the sort column. */
bool view_reset_invalid_sort(struct view *view);

/* Whether a COLUMN_COMMAND has the tree and the command line. If both are shown, `command` has. */
bool view_is_main_name(const struct view *view, const struct column *column);

/* What a COLUMN_COMMAND shows for a row, or with NULL what a sentence does. */
const char *view_name(const struct view *view, const struct column *column,
                      const struct entity *entity);

/* The column whose values the HISTORY column draws. */
const struct column *view_history_column(const struct view *view);

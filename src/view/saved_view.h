/* The view that the W key saves, and that the next dashboard starts with. */
#pragma once

#include "util/string_buffer.h"
#include "view/view.h"

struct json_t;

/* All zeros is a view that was never saved. The texts belong to `root`. */
struct saved_view {
    struct json_t *root;
    const char *screen;  /* NULL if `columns` is set */
    const char *columns; /* those of the screen that --columns made, or NULL */
    const char *delay;   /* NULL if the view was saved only in a replay or with --host */
    const char *filter;
    enum grouping grouping;
    bool tree;
    bool cmdline;
    bool idle;
};

/* Reads a file, and checks all that could keep a dashboard from starting. */
bool saved_view_read(struct saved_view *saved, const char *path,
                     const struct column_registry *registry, struct error *error);

/* Gives the view's screens their saved changes, except for columns that this view lacks. */
void saved_view_give_changes(const struct saved_view *saved, struct view *view);

/* For a view that only finds the events to count: adds what its screen and the filter need. */
void saved_view_add_columns(const struct saved_view *saved, struct view *view,
                            const struct column_registry *registry);

/*
 * The text of a file for a view whose table has these options. What this run knows nothing of is
 * taken from `earlier`: screens that it has not shown, columns that it lacks, and an interval of 0.
 */
void saved_view_format(struct buffer *out, const struct saved_view *earlier, struct view *view,
                       const struct view_options *table, int64_t interval);

void saved_view_free(struct saved_view *saved);

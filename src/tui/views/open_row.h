/* The state of the row that is open, and of the rows that were opened on the way to it. */
#pragma once

#include "analysis/suspects.h"
#include "tui/views/table_view.h"

enum { OPEN_DEPTH_MAX = 16, TARGET_NAME_SIZE = 2 * NAME_SIZE };

/* A row that was opened, and what to restore in the table when that row is closed. */
struct breadcrumb {
    struct target target;
    struct entity *selected;
    size_t top;
    struct view_options options;
    struct column sort;
    bool sort_changed; /* because the row's members have no value in the sort column */
};

struct open_row {
    struct tui_view view;
    struct table_view *table; /* lists the open row's members */
    struct breadcrumb path[OPEN_DEPTH_MAX];
    size_t depth; /* 0 if no row is open */
    struct suspect_search search;
    int tab;
    bool zoomed_out; /* the charts span the whole history */
    bool overview;   /* the last frame had several tabs side by side */
    int drawn_tab;   /* the tab of the last frame, or -1 */
};

/* NULL if no row is open. */
static inline const struct target *open_row_target(const struct open_row *row)
{
    return row->depth ? &row->path[row->depth - 1].target : NULL;
}

/* Queries the table's rows and the open row's suspects again. */
void open_row_refresh(struct open_row *row);

/* These open the row at the table's cursor, or one of the suspects. */
void open_row_enter_selected(struct open_row *row);
void open_row_enter_suspect(struct open_row *row, size_t index);

/* Closes rows until only `depth` are open. */
void open_row_return_to(struct open_row *row, size_t depth);

/* "postgres (4121)", "user root", "cpu3" */
void open_row_format_name(char text[TARGET_NAME_SIZE], const struct target *target);

/* The main view: the header and the table, whose cursor stays on its row as the order changes. */
#pragma once

#include "tui/views/view_stack.h"
#include "view/column_layout.h"

struct table_view {
    struct tui_view view;
    struct entity *selected; /* while this is NULL, the cursor stays on the first row */
    size_t cursor;
    size_t top;        /* the first row on the screen */
    struct map folded; /* a set: the ids of the processes whose subtrees are hidden */
    bool wants_open;   /* a click on the selected row asks the dashboard to open it */
    struct layout layout;
    int program_width; /* of the longest program that the first rows have had */
    struct box box;    /* of the headings and the rows, in the last frame */
};

extern const struct view_ops table_view_ops;

/* Queries the rows again: the members of `within`, or all if that is zeros. */
void table_view_refresh(struct table_view *table, struct target within);

/* Draws the table without the header. */
void table_view_draw_rows(struct table_view *table, struct box box);

/* The row at the cursor, or NULL. */
const struct entry *table_view_entry(const struct table_view *table);
void table_view_select(struct table_view *table, struct entity *entity); /* NULL for none */
void table_view_select_row(struct table_view *table, long row);          /* or the nearest */
void table_view_fold(struct table_view *table, bool folded);

/* Also shows the column. If the column cannot be counted, only says why. */
void table_view_sort_by(struct table_view *table, const struct column *column);
void table_view_sort_by_neighbour(struct table_view *table, bool to_left);

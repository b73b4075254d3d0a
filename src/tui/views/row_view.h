/* The view of an open row: the path to that row, its tabs, and the table of its members. */
#pragma once

#include "tui/views/open_row.h"

extern const struct view_ops row_view_ops;

/* Takes a line for the path and the tabs. It also serves if no row is open, as with -g function. */
void row_view_draw_top(struct open_row *row, struct box *rest);

/* Whether the last frame had this tab. */
bool row_view_shows_tab(const struct open_row *row, int tab);

/* The two menus over the table: one chooses the sort column, the other the columns to show. */
#pragma once

#include "tui/views/table_view.h"

struct menu_view {
    struct tui_view view;
    struct table_view *table;
    bool sorts; /* which of the two menus this is */
    int cursor;
    int top; /* the first item on the screen */
};

extern const struct view_ops menu_view_ops;

void menu_view_open(struct menu_view *menu, bool sorts);

/* The tabs of the open row. A tab is one file that defines a `struct tab`, and one line here. */
#pragma once

#include "tui/views/open_row.h"

/* The lines that the table of members needs below a tab. */
enum { TABLE_HEIGHT_MIN = 4 };

struct tab {
    const char *title;
    const char *help; /* what the tab's key does, for the help and the manual */
    void (*draw)(struct open_row *row, struct box box);

    /* The lines that the tab wants. If too few would be left for the table, the tab gets all. */
    int (*height)(const struct open_row *row, int available);
};

/* The tabs get the keys 1, 2, 3 and so on, in this order. A row opens with the first tab. */
/* clang-format off */
#define TAB_LIST(X) \
    X(TAB_CHARTS, charts_tab) \
    X(TAB_DETAILS, details_tab) \
    X(TAB_SUSPECTS, suspects_tab) \
    /* The end of the list. */
/* clang-format on */

#define TAB_NUMBER(number, name) number,
#define TAB_DECLARATION(number, name) extern const struct tab name;
#define TAB_ADDRESS(number, name) &(name),

enum { TAB_LIST(TAB_NUMBER) TABS };
TAB_LIST(TAB_DECLARATION)

static inline const struct tab *tab_at(int number)
{
    static const struct tab *const tabs[] = {TAB_LIST(TAB_ADDRESS)};
    return tabs[number];
}

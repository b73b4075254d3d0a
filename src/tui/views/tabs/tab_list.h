/* What a tab of the open row provides. tab_number.h lists the tabs. */
#pragma once

#include "tui/views/open_row.h"
#include "tui/views/tab_number.h"

/* The lines that the table of members needs below a tab. */
enum { TABLE_HEIGHT_MIN = 4 };

struct tab {
    const char *title;
    const char *help; /* what the tab's key does, for the help and the manual */
    void (*draw)(struct open_row *row, struct box box);

    /* The lines that the tab wants. If too few would be left for the table, the tab gets all. */
    int (*height)(const struct open_row *row, int available);
};

#define TAB_DECLARATION(number, name) extern const struct tab name;
#define TAB_ADDRESS(number, name) &(name),

TAB_LIST(TAB_DECLARATION)

static inline const struct tab *tab_at(int number)
{
    static const struct tab *const tabs[] = {TAB_LIST(TAB_ADDRESS)};
    return tabs[number];
}

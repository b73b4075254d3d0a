/* Lists the tabs of the open row. A tab is one file that defines a `struct tab`, and a line here.
 */
#pragma once

#include <stdbool.h>

/* The tabs get the keys 1, 2, 3 and so on, in this order. A row opens with the first tab. */
/* clang-format off */
#define TAB_LIST(X) \
    X(TAB_CHARTS, charts_tab) \
    X(TAB_DETAILS, details_tab) \
    X(TAB_SUSPECTS, suspects_tab) \
    X(TAB_FUNCTIONS, functions_tab) \
    X(TAB_FLAME, flame_tab) \
    /* The end of the list. */
/* clang-format on */

#define TAB_NUMBER(number, name) number,

enum { TAB_LIST(TAB_NUMBER) TABS };

static inline bool tab_shows_profile(int tab)
{
    return tab == TAB_FUNCTIONS || tab == TAB_FLAME;
}

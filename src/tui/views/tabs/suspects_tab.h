/* The tab that tells when the open row slowed down, and which other processes got busier then. */
#pragma once

#include "tui/views/tabs/tab_list.h"

/* Sums up the tab in one line, which stays empty if the row did not slow down. */
void suspects_tab_draw_brief(struct open_row *row, struct pen pen);

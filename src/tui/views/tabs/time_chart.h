/* The part of the charts tab for a screen that splits the CPU time, as the time screen does. */
#pragma once

#include "tui/views/open_row.h"

/*
 * Draws the open row's state and quota, above a stacked chart of its time. Returns false, and draws
 * nothing, on any other screen.
 */
bool time_chart_draw(const struct open_row *row, struct box box);

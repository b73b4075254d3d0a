/* The part of the charts tab for a screen that has top-down columns. */
#pragma once

#include "tui/views/open_row.h"

/* Draws a sentence on what limits the open row, above a chart of each share. Returns false, and
 * draws nothing, if the screen has no top-down columns. */
bool topdown_charts_draw(const struct open_row *row, struct box box);

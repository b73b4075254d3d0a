/* A chart of where a target's time went, with the parts on top of each other, below a legend. */
#pragma once

#include "tui/widgets/chart_axes.h"

/* It has the same time axis as chart_draw gives a box of this width. `column` is not used. */
void stacked_chart_draw(const struct context *context, const struct chart *chart, struct box box);

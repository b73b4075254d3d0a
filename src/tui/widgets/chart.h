/* A chart of one column over time, with its axes, drawn in braille dots or in ASCII. */
#pragma once

#include "tui/widgets/chart_axes.h"

void chart_draw(const struct context *context, const struct chart *chart, struct box box);
enum style chart_style(const struct column *column);

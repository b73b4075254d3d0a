/* A chart of one column over time, with its axes, drawn in braille dots or in ASCII. */
#pragma once

#include "tui/context.h"

struct chart {
    struct target target;
    const struct column *column; /* must hold numbers */
    const char *name;            /* of the target, for the title; may be NULL */
    int64_t slowdown_began; /* this long ago, or 0; the chart includes and marks the slowdown */
    int64_t slowdown_ended;
    bool shares_axis; /* the chart below draws the time axis for both */
    bool zoomed_out;  /* the chart spans the whole history */
    double least_top; /* the scale reaches at least this, so that charts can be compared */
};

void chart_draw(const struct context *context, const struct chart *chart, struct box box);
enum style chart_style(const struct column *column);

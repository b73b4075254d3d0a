/* What all charts over time share: their place in a box, their scale and their time axis. */
#pragma once

#include "tui/context.h"

enum { CHART_CELLS_MAX = 512 };

struct chart {
    struct target target;
    const struct column *column; /* must hold numbers; a stacked chart has none */
    const char *name;            /* of the target, for the title; may be NULL */
    int64_t slowdown_began; /* this long ago, or 0; the chart includes and marks the slowdown */
    int64_t slowdown_ended;
    bool shares_axis; /* the chart below draws the time axis for both */
    bool zoomed_out;  /* the chart spans the whole history */
    double least_top; /* the scale reaches at least this, so that charts can be compared */
};

struct chart_axes {
    struct pen title;
    struct box area; /* where the values are drawn */
    int values_per_cell;
    int64_t step; /* the time that each value covers */
};

/* Returns false if the box is too small for a chart. */
bool chart_axes_place(struct chart_axes *axes, const struct context *context,
                      const struct chart *chart, struct box box);

/* The round number for the top of a scale that must reach `most`. */
double chart_axes_top(double most, enum unit unit);

void chart_axes_draw(const struct chart_axes *axes, const struct context *context,
                     const struct chart *chart, enum unit unit, double top);

/* A series of values as a row of bars. */
#pragma once

#include "view/view.h"

/* A bar has up to three bytes. */
enum { SPARKLINE_MAX = 256, SPARKLINE_TEXT_SIZE = 3 * SPARKLINE_MAX + 1 };

struct sparkline {
    struct value values[SPARKLINE_MAX];
    size_t width;
    size_t known; /* the values at the end that lie within the life of the task and of the ring */
    double top;   /* the value of a full bar */
};

/* `least_top` keeps noise from looking tall. */
void sparkline_fill(struct sparkline *line, const struct model *model, struct metric_history series,
                    size_t width, double least_top);

/* The scale of a row's history: its own peak, but no less than a whole CPU for a share of one. */
double sparkline_least_top(const struct column *column);

/* One cell of such a chart. */
const char *sparkline_glyph(struct value value, double top, int level, int height, bool ascii);

/*
 * One of the `height` text lines of the chart; line 0 is the lowest. Zero is the lowest bar,
 * an unknown value a dot, and the time before the first value is blank.
 */
void sparkline_text(char text[SPARKLINE_TEXT_SIZE], const struct sparkline *line, int level,
                    int height, bool ascii);

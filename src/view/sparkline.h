/* Sparklines: a series of values drawn as a line of small bars. */
#pragma once

#include "view/view.h"

/* A bar takes up to three bytes in UTF-8. */
enum { SPARKLINE_MAX = 256, SPARKLINE_TEXT_SIZE = 3 * SPARKLINE_MAX + 1 };

struct sparkline {
    struct value values[SPARKLINE_MAX];
    size_t width;
    size_t
        known;  /* how many of the last values are set; the rest predate the task or the history */
    double top; /* the value of a full bar */
};

/* A full bar is the largest value, but at least `min_top`, so that noise does not look tall. */
void sparkline_fill(struct sparkline *line, const struct model *model, struct metric_history series,
                    size_t width, double min_top);

/* The self share of a function that a result lists. */
void sparkline_fill_function(struct sparkline *line, const struct result *result,
                             const struct entity *function, size_t width);

/* The `min_top` for a column. For a percentage it is 100, so that a full bar is a whole CPU. */
double sparkline_min_scale(const struct column *column);

/* The character for one value, on text line `level` of a chart that is `height` lines tall. */
const char *sparkline_glyph(struct value value, double top, int level, int height, bool ascii);

/*
 * Writes text line `level` of the chart, where line 0 is the lowest. Zero is drawn as the lowest
 * bar and an unknown value as a dot. The time before the first value is blank.
 */
void sparkline_text(char text[SPARKLINE_TEXT_SIZE], const struct sparkline *line, int level,
                    int height, bool ascii);

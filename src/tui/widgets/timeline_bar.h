/* The timeline: the whole history on one line, with its spikes and the time that is shown. */
#pragma once

#include "analysis/timeline.h"
#include "tui/context.h"

struct timeline_bar {
    struct context *context;
    struct timeline cells; /* kept from the last frame, for clicks */
};

/* Computes the cells from the history. timeline_bar_draw does this too. */
void timeline_bar_fill(struct timeline_bar *bar);
void timeline_bar_draw(struct timeline_bar *bar, struct pen pen);

/* Draws a second line for a long recording, which shows the part of the file that is in memory. */
void timeline_bar_draw_file(struct timeline_bar *bar, struct pen pen);

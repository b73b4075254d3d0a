/* Draws the frames of a flame graph, and the legend of their kinds. */
#pragma once

#include "model/flame_graph.h"
#include "tui/pen.h"

enum frame_look { FRAME_USUAL, FRAME_ABOVE_ZOOM, FRAME_SELECTED };

const char *flame_frame_name(const struct flame_frame *frame);

/* Fills the pen's width. */
void flame_draw_frame(const struct flame_frame *frame, enum frame_look look, struct pen pen);

/* A set of the kinds of code that the graph has. */
unsigned flame_kinds(const struct flame_graph *graph);

/* `found` is from flame_kinds. Draws at the right end of the line, as much as fits. */
void flame_draw_legend(unsigned found, struct pen *pen);

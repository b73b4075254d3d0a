/* The lines above the table: totals with small charts, CPU meters, the events, and notices. */
#pragma once

#include "tui/context.h"

/* Takes its lines from the top of `rest`. */
void header_draw(const struct context *context, struct box *rest);

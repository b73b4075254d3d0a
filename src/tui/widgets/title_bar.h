/* The first line: where and how pmctop counts, what that costs, and the time that is shown. */
#pragma once

#include "tui/context.h"

/* Takes its line from the top of `rest`. */
void title_bar_draw(const struct context *context, struct box *rest);

/* A load meter for each CPU, in the most detailed form in which all the meters fit. */
#pragma once

#include "tui/context.h"

/* Takes its lines from the top of `rest`. */
void cpu_meters_draw(const struct context *context, struct box *rest);

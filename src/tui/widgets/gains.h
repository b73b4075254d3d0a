/* Tells which functions gained in a slowdown, against the time before it. */
#pragma once

#include "analysis/function_gains.h"
#include "tui/pen.h"

/* Writes "compress: CPU from 12.0% to 80.1%". */
void gains_write(struct pen *pen, const struct function_gains *gains, size_t index);

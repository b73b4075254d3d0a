/* The line below the table: a message, or else the filter, the number of tasks, and any losses. */
#pragma once

#include "tui/context.h"

/* `opened` is the open row, or NULL. `filter_label` is NULL while the prompt shows the filter. */
void status_line_draw(const struct context *context, const struct target *opened,
                      const char *filter_label, struct pen pen);

/* The line below the table: a message, or else the filter, the number of tasks, and any losses. */
#pragma once

#include "tui/context.h"

/* `opened` is the open row, or NULL. While the user is typing the filter, the prompt shows it. */
void status_line_draw(const struct context *context, const struct target *opened,
                      bool typing_filter, struct pen pen);

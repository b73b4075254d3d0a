/* Draws one heading or one row of the table. */
#pragma once

#include "tui/context.h"
#include "view/column_layout.h"

void table_draw_heading(const struct context *context, const struct column *column, struct pen pen);

void table_draw_row(const struct context *context, const struct layout *layout,
                    const struct entry *entry, bool selected, struct pen pen);

/* These draw the work that belongs to no row. */
void table_draw_unattributed(const struct context *context, const struct layout *layout,
                             struct pen pen);
void table_draw_interrupts(const struct context *context, const struct layout *layout,
                           struct pen pen);

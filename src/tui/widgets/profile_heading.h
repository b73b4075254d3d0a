/* Says what the profile on display has sampled, or why there is nothing to show. */
#pragma once

#include "tui/context.h"

/* Takes the lines that it needs from the top of `rest`, which are none without a profile. */
void profile_heading_draw(const struct context *context, struct box *rest);

/* Points to the callers if an event has only one place, as context switches have. */
void profile_hint_draw(const struct context *context, struct box *rest);

/* If there are no samples to show, says why in the box, and returns true. */
bool profile_absence_draw(const struct context *context, struct box box);

/* Writes "total 45.1% · self 12.0% · 223 samples", as much of it as fits. */
void profile_sums_write(struct pen *pen, const struct profile *profile, struct function_sums sums);

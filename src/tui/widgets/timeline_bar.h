/* The timeline: the whole history on one line, with its spikes and the time that is shown. */
#pragma once

#include "analysis/recording_timeline.h"
#include "tui/context.h"

struct timeline_bar {
    struct context *context;
    struct timeline cells; /* kept from the last frame, for clicks */

    /* Only for a recording that is longer than the part in memory. */
    struct recording_timeline whole;
    struct timeline whole_cells;
};

void timeline_bar_draw(struct timeline_bar *bar, struct pen pen);

/* Draws the line of the whole recording. The other line then has the part that is in memory. */
void timeline_bar_draw_whole(struct timeline_bar *bar, struct pen pen);

/* Whether the line of the whole recording needs more of the file, which the second function reads.
 */
bool timeline_bar_is_reading(const struct timeline_bar *bar);
void timeline_bar_read(struct timeline_bar *bar, int64_t budget);

/* Whether the last frame showed a spike. */
bool timeline_bar_has_spikes(const struct timeline_bar *bar);

/* Moves the time cursor. Returns false if there is no spike in that direction. */
bool timeline_bar_go_to_spike(struct timeline_bar *bar, bool later);

/* The parts of the screen. One that takes a pointer to a box takes its lines from that. */
#pragma once

#include "tui/actions.h"

void title_draw(struct dashboard *dashboard, struct box *rest);
void header_draw(struct dashboard *dashboard, struct box *rest);
void meters_draw(struct dashboard *dashboard, struct box *rest);
void footer_draw(struct dashboard *dashboard, struct box *rest); /* from its bottom */
void grid_draw(struct dashboard *dashboard, struct box box);
void help_draw(struct dashboard *dashboard, struct box box);
void menu_draw(struct dashboard *dashboard, struct box box); /* over the table */
void prompt_draw(const struct dashboard *dashboard, struct pen pen);

/* scrubber.c: the timeline. */
void scrubber_refresh(struct dashboard *dashboard);
void scrubber_draw(struct dashboard *dashboard, struct pen pen);
void scrubber_draw_file(struct dashboard *dashboard, struct pen pen); /* of a whole recording */

/* The row that is open, and the parts of that. */
void pane_draw(struct dashboard *dashboard, struct box *rest);
void facts_draw(struct dashboard *dashboard, struct box *rest, bool brief);
void counts_draw(struct dashboard *dashboard, struct box box);
void verdict_draw(struct dashboard *dashboard, struct box box);
void verdict_draw_brief(struct dashboard *dashboard, struct pen pen);

/* The width of the label that begins a line of the header or of the facts. */
enum { LABEL_WIDTH = 9 };

/* "postgres (4121)", "user root", "cpu3" */
void pane_name(char *text, size_t size, const struct target *target);

/* chart.c */
struct chart {
    struct target target;
    const struct column *column; /* a number */
    const char *owner;           /* for the title, or NULL */
    int64_t episode_began;       /* so long ago, or 0; the chart reaches back to it, and marks it */
    int64_t episode_ended;
    bool shares_axis; /* it leaves the axis of time to the chart below */
};

void chart_draw(struct dashboard *dashboard, const struct chart *chart, struct box box);
enum style chart_style(const struct column *column);

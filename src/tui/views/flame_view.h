/* The flame graph of the profile on display. The root is at the top, and callees hang below it. */
#pragma once

#include "model/flame_graph.h"
#include "tui/views/open_row.h"

struct flame_view {
    struct tui_view view;
    struct open_row *row;
    struct profile_target target; /* for which the two paths were chosen */
    struct flame_path zoom;
    struct flame_path selection;
    bool chosen; /* by the user. Until then, the selection is where the graph begins to branch */
    size_t way_down;      /* the selection's keys up to this depth lead back to where it was */
    int top;              /* the depth of the first line on the screen */
    bool shows_selection; /* false after the mouse was used, which must find things in place */

    struct flame_graph graph;
    struct flame_layout layout;
    unsigned kinds;
    uint64_t search; /* the hash of the last search that was entered */
};

extern const struct view_ops flame_view_ops;

/* To be called after each query. It opens or closes the view, as the open row's tab says. */
void flame_view_refresh(struct flame_view *flame);

void flame_view_next_match(struct flame_view *flame);

/* Whether Enter would zoom, and not open the selected function. */
bool flame_view_can_zoom(const struct flame_view *flame);

void flame_view_free(struct flame_view *flame);

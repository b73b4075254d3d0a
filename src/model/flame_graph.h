/*
 * A profile as a tree of frames, and the place of each frame in a flame graph of some width.
 * Siblings are in the order of their names, so a frame stays in its place from one time to the
 * next.
 */
#pragma once

#include "model/filter.h"
#include "model/profile_query.h"

/* The root and a program come before the frames of a stack. */
enum { FLAME_DEPTH_MAX = STACK_DEPTH_MAX + 2 };

/* The root has the index 0. It is no frame's child or sibling, so 0 also stands for none. */
struct flame_frame {
    struct entity *entity; /* a function, or a process that names a program; NULL for the root */
    uint64_t key;          /* tells it from its siblings, and is the same in every graph */
    uint32_t parent;       /* always has a lower index */
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t depth;
    uint64_t start; /* the weight that lies to its left */
    struct function_sums sums;
    bool matches;
};

/* All zeros is an empty graph, which has not even a root. */
struct flame_graph {
    struct profile *profile;
    struct flame_frame *frames;
    size_t length;
    size_t capacity;
    struct sample_sum matched; /* the samples whose stacks have a match, each counted once */
};

/* Replaces the graph. With `programs`, each stack begins with the name of its process. */
void flame_graph_build(struct flame_graph *graph, struct profile *profile, bool programs);
void flame_graph_free(struct flame_graph *graph);

/* Marks the functions that match. An empty filter marks none. */
void flame_graph_search(struct flame_graph *graph, const struct filter *filter);

/* The next match after `from` among `zoom` and its descendants, going round. 0 if there is none. */
uint32_t flame_graph_next_match(const struct flame_graph *graph, uint32_t zoom, uint32_t from);

/* 0 if the frame has no children. */
uint32_t flame_graph_widest_child(const struct flame_graph *graph, uint32_t frame);

/* The deepest frame that has most of the weight. The graph begins to branch below it. */
uint32_t flame_graph_first_branch(const struct flame_graph *graph);

/* Names a frame in any graph. All zeros is the root. */
struct flame_path {
    size_t depth;
    uint64_t keys[FLAME_DEPTH_MAX]; /* of the frames below the root */
};

/* Leaves the keys beyond the frame's depth as they are. */
void flame_path_set(struct flame_path *path, const struct flame_graph *graph, uint32_t frame);

/* The frame at the end of the path, or else the last one on the way that the graph has. */
uint32_t flame_path_find(const struct flame_path *path, const struct flame_graph *graph);

struct flame_box {
    uint32_t frame;
    int x;
    int width;
};

/* The frames that are at least one cell wide, by depth and then from left to right. */
struct flame_layout {
    struct flame_box *boxes;
    size_t length;
    size_t capacity;
    uint32_t zoom; /* this frame and its ancestors have the whole width */
    int width;
};

/* The graph must not be empty. */
void flame_layout_fit(struct flame_layout *layout, const struct flame_graph *graph, uint32_t zoom,
                      int width);

/* The place of the zoomed frame or of a descendant, whose width may be 0. */
struct flame_box flame_layout_place(const struct flame_layout *layout,
                                    const struct flame_graph *graph, uint32_t frame);

/* The nearest frame with a box at the same depth, to the left or right; or else `frame` itself. */
uint32_t flame_layout_neighbour(const struct flame_layout *layout, const struct flame_graph *graph,
                                uint32_t frame, bool to_left);

/* The box at a depth and a cell, or NULL. */
const struct flame_box *flame_layout_find(const struct flame_layout *layout,
                                          const struct flame_graph *graph, size_t depth, int x);

#include "model/flame_graph.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hash_map.h"
#include "util/text.h"

static uint32_t add_frame(struct flame_graph *graph, uint32_t parent, struct entity *entity,
                          uint64_t key)
{
    graph->frames =
        array_reserve(graph->frames, &graph->capacity, graph->length + 1, sizeof *graph->frames);
    uint32_t depth = entity ? graph->frames[parent].depth + 1 : 0;
    graph->frames[graph->length] = (struct flame_frame){entity, key, parent, .depth = depth};
    return (uint32_t)graph->length++;
}

static uint32_t find_child(struct flame_graph *graph, struct map *children, uint32_t parent,
                           struct entity *entity, uint64_t key)
{
    size_t child = map_index(children, hash_mix(parent + 1, key), graph->length);
    return child < graph->length ? (uint32_t)child : add_frame(graph, parent, entity, key);
}

static void add_sample(struct flame_graph *graph, struct map *children,
                       const struct profile_sample *sample, bool programs)
{
    const struct profile *profile = graph->profile;
    uint32_t stack[STACK_DEPTH_MAX];
    size_t depth = 0;
    uint32_t frame = 0;
    for (uint32_t at = sample->stack; at != NO_FRAME && depth < COUNT_OF(stack);
         at = profile->frames[at].caller)
        stack[depth++] = at;
    if (programs) {
        struct entity *task = profile_task(profile, sample);
        struct entity *process = task->process ? task->process : task;
        frame =
            find_child(graph, children, frame, process, entity_label_hash(process, LABEL_PROGRAM));
    }
    while (depth > 0) {
        struct entity *function = profile_function(profile, stack[--depth]);
        frame = find_child(graph, children, frame, function, function->id);
    }
    sample_sum_add(&graph->frames[frame].sums.self,
                   (struct sample_sum){sample->count, sample->weight});
}

static int compare_names(const void *left, const void *right, void *all)
{
    const struct flame_frame *a = (struct flame_frame *)all + *(const uint32_t *)left;
    const struct flame_frame *b = (struct flame_frame *)all + *(const uint32_t *)right;
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    int order = strcmp(entity_title(a->entity), entity_title(b->entity));
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

/* Sorting by parent first places every frame before its children are placed. */
static void order_siblings(struct flame_graph *graph)
{
    struct flame_frame *frames = graph->frames;
    size_t length = graph->length - 1;
    uint32_t *order = xcalloc(graph->length, sizeof *order);
    for (uint32_t i = 0; i < length; i++)
        order[i] = i + 1;
    qsort_r(order, length, sizeof *order, compare_names, frames);
    for (size_t i = 0; i < length; i++) {
        struct flame_frame *frame = &frames[order[i]];
        struct flame_frame *previous = i > 0 ? &frames[order[i - 1]] : NULL;
        if (previous && previous->parent == frame->parent) {
            previous->next_sibling = order[i];
            frame->start = previous->start + previous->sums.total.weight;
        } else {
            frames[frame->parent].first_child = order[i];
            frame->start = frames[frame->parent].start;
        }
    }
    free(order);
}

void flame_graph_build(struct flame_graph *graph, struct profile *profile, bool programs)
{
    struct map children = {0};
    profile_retain(profile);
    profile_release(graph->profile);
    *graph = (struct flame_graph){profile, graph->frames, .capacity = graph->capacity};
    if (!profile || profile->weight == 0)
        return;
    add_frame(graph, 0, NULL, 0);
    for (size_t i = 0; i < profile->sample_count; i++)
        add_sample(graph, &children, &profile->samples[i], programs);
    map_free(&children, NULL);
    for (size_t i = graph->length; i-- > 0;) {
        struct flame_frame *frame = &graph->frames[i];
        sample_sum_add(&frame->sums.total, frame->sums.self);
        if (i > 0)
            sample_sum_add(&graph->frames[frame->parent].sums.total, frame->sums.total);
    }
    order_siblings(graph);
}

void flame_graph_free(struct flame_graph *graph)
{
    profile_release(graph->profile);
    free(graph->frames);
    *graph = (struct flame_graph){0};
}

void flame_graph_search(struct flame_graph *graph, const struct filter *filter)
{
    bool searching = !filter_is_empty(filter->text);
    struct matcher *matcher = matcher_new(filter, GROUP_FUNCTION, 0);
    /* For each frame, whether it or an ancestor matches. */
    bool *counted = xcalloc(graph->length + 1, sizeof *counted);
    graph->matched = (struct sample_sum){0};
    for (size_t i = 1; i < graph->length; i++) {
        struct flame_frame *frame = &graph->frames[i];
        frame->matches = searching && frame->entity->kind == ENTITY_FUNCTION &&
                         matcher_test(matcher, &(struct row){.entity = frame->entity});
        if (frame->matches && !counted[frame->parent])
            sample_sum_add(&graph->matched, frame->sums.total);
        counted[i] = frame->matches || counted[frame->parent];
    }
    free(counted);
    matcher_free(matcher);
}

/* Goes through the tree of `top` depth first. After the last frame comes `top` again. */
static uint32_t next_in_tree(const struct flame_frame *frames, uint32_t top, uint32_t frame)
{
    if (frames[frame].first_child)
        return frames[frame].first_child;
    while (frame != top && !frames[frame].next_sibling)
        frame = frames[frame].parent;
    return frame == top ? top : frames[frame].next_sibling;
}

uint32_t flame_graph_next_match(const struct flame_graph *graph, uint32_t zoom, uint32_t from)
{
    uint32_t ancestor = from;
    while (ancestor > zoom)
        ancestor = graph->frames[ancestor].parent;
    from = ancestor == zoom ? from : zoom;
    uint32_t frame = from;
    do
        frame = next_in_tree(graph->frames, zoom, frame);
    while (frame != from && !graph->frames[frame].matches);
    return graph->frames[frame].matches ? frame : 0;
}

uint32_t flame_graph_widest_child(const struct flame_graph *graph, uint32_t frame)
{
    const struct flame_frame *frames = graph->frames;
    uint32_t widest = frames[frame].first_child;
    for (uint32_t child = widest; child; child = frames[child].next_sibling)
        if (frames[child].sums.total.weight > frames[widest].sums.total.weight)
            widest = child;
    return widest;
}

uint32_t flame_graph_first_branch(const struct flame_graph *graph)
{
    uint64_t most = graph->frames[0].sums.total.weight / 5 * 4;
    for (uint32_t frame = 0, child;; frame = child) {
        child = flame_graph_widest_child(graph, frame);
        if (!child || graph->frames[child].sums.total.weight < most)
            return frame;
    }
}

void flame_path_set(struct flame_path *path, const struct flame_graph *graph, uint32_t frame)
{
    path->depth = graph->frames[frame].depth;
    for (; frame; frame = graph->frames[frame].parent)
        path->keys[graph->frames[frame].depth - 1] = graph->frames[frame].key;
}

uint32_t flame_path_find(const struct flame_path *path, const struct flame_graph *graph)
{
    uint32_t frame = 0;
    for (size_t depth = 0; graph->length > 0 && depth < path->depth; depth++) {
        uint32_t child = graph->frames[frame].first_child;
        while (child && graph->frames[child].key != path->keys[depth])
            child = graph->frames[child].next_sibling;
        if (!child)
            break;
        frame = child;
    }
    return frame;
}

/* Both edges are rounded alike, so neighbours never overlap, and a child stays under its parent. */
static int cell_of(const struct flame_layout *layout, const struct flame_frame *zoom,
                   uint64_t weight)
{
    double share = (double)(weight - zoom->start) / (double)MAX(zoom->sums.total.weight, 1);
    return (int)(MIN(share, 1.0) * layout->width + 0.5);
}

struct flame_box flame_layout_place(const struct flame_layout *layout,
                                    const struct flame_graph *graph, uint32_t frame)
{
    const struct flame_frame *zoom = &graph->frames[layout->zoom];
    const struct flame_frame *placed = &graph->frames[frame];
    if (placed->depth <= zoom->depth)
        return (struct flame_box){frame, 0, layout->width};
    int x = cell_of(layout, zoom, placed->start);
    return (struct flame_box){frame, x,
                              cell_of(layout, zoom, placed->start + placed->sums.total.weight) - x};
}

void flame_layout_fit(struct flame_layout *layout, const struct flame_graph *graph, uint32_t zoom,
                      int width)
{
    const struct flame_frame *frames = graph->frames;
    layout->zoom = zoom;
    layout->width = width;
    layout->length = frames[zoom].depth + 1;
    layout->boxes =
        array_reserve(layout->boxes, &layout->capacity, layout->length, sizeof *layout->boxes);
    for (uint32_t i = frames[zoom].depth + 1, frame = zoom; i-- > 0; frame = frames[frame].parent)
        layout->boxes[i] = flame_layout_place(layout, graph, frame);
    for (size_t i = frames[zoom].depth; i < layout->length; i++) {
        for (uint32_t child = frames[layout->boxes[i].frame].first_child; child;
             child = frames[child].next_sibling) {
            struct flame_box box = flame_layout_place(layout, graph, child);
            if (box.width <= 0)
                continue;
            layout->boxes =
                array_reserve(layout->boxes, &layout->capacity, layout->length + 1, sizeof box);
            layout->boxes[layout->length++] = box;
        }
    }
}

uint32_t flame_layout_neighbour(const struct flame_layout *layout, const struct flame_graph *graph,
                                uint32_t frame, bool to_left)
{
    const struct flame_frame *from = &graph->frames[frame];
    uint32_t nearest = frame;
    for (size_t i = 0; i < layout->length; i++) {
        const struct flame_frame *other = &graph->frames[layout->boxes[i].frame];
        if (other->depth == from->depth && to_left && other->start < from->start)
            nearest = layout->boxes[i].frame;
        else if (other->depth == from->depth && !to_left && other->start > from->start)
            return layout->boxes[i].frame;
    }
    return nearest;
}

const struct flame_box *flame_layout_find(const struct flame_layout *layout,
                                          const struct flame_graph *graph, size_t depth, int x)
{
    for (size_t i = 0; i < layout->length; i++) {
        const struct flame_box *box = &layout->boxes[i];
        if (graph->frames[box->frame].depth == depth && x >= box->x && x < box->x + box->width)
            return box;
    }
    return NULL;
}

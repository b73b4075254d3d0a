#include "tui/views/flame_view.h"

#include <stdlib.h>

#include "tui/views/row_view.h"
#include "tui/views/tab_number.h"
#include "tui/widgets/flame.h"
#include "tui/widgets/profile_heading.h"
#include "util/unicode.h"

/* The graph must not be empty. */
static void fit(struct flame_view *flame)
{
    flame_layout_fit(&flame->layout, &flame->graph, flame_path_find(&flame->zoom, &flame->graph),
                     COLS);
}

/* It only moves up, since it would otherwise jump back and forth as the shares vary. */
static void select_first_branch(struct flame_view *flame)
{
    uint32_t branch = flame_graph_first_branch(&flame->graph);
    uint32_t selected = flame_path_find(&flame->selection, &flame->graph);
    flame_path_set(&flame->selection, &flame->graph,
                   flame->selection.depth == 0 ||
                           flame->graph.frames[branch].depth < flame->graph.frames[selected].depth
                       ? branch
                       : selected);
}

static uint32_t selected_frame(const struct flame_view *flame)
{
    return flame_path_find(&flame->selection, &flame->graph);
}

/* A zoom to a frame that has no samples now ends here, since `frame` may lie outside it. */
static void select_frame(struct flame_view *flame, uint32_t frame)
{
    flame_path_set(&flame->zoom, &flame->graph, flame->layout.zoom);
    flame_path_set(&flame->selection, &flame->graph, frame);
    flame->way_down = flame->selection.depth;
    flame->chosen = flame->shows_selection = true;
}

static void select_widest_match(struct flame_view *flame)
{
    const struct flame_graph *graph = &flame->graph;
    uint32_t first = flame_graph_next_match(graph, flame->layout.zoom, flame->layout.zoom);
    if (!first || graph->frames[selected_frame(flame)].matches)
        return;
    uint32_t widest = first;
    for (uint32_t at = first;
         (at = flame_graph_next_match(graph, flame->layout.zoom, at)) != first;)
        if (graph->frames[at].sums.total.weight > graph->frames[widest].sums.total.weight)
            widest = at;
    select_frame(flame, widest);
}

void flame_view_refresh(struct flame_view *flame)
{
    const struct context *context = flame->view.context;
    const struct target *within = &context->within;
    if (flame->row->tab != TAB_FLAME || !grouping_is_functions(context->result.grouping)) {
        view_stack_remove(&flame->view);
        flame_graph_free(&flame->graph);
        return;
    }
    view_stack_push(&flame->view);
    struct profile_target target =
        profile_target_of(within->entity, within->grouping, within->subtree);
    if (!profile_target_equal(&target, &flame->target)) {
        flame->zoom.depth = flame->selection.depth = flame->way_down = 0;
        flame->top = 0;
        flame->search = 0;
        flame->chosen = false;
        flame->shows_selection = true;
        flame->target = target;
    }
    bool one_program = within->entity && grouping_is_tasks(within->grouping) && !within->subtree;
    struct filter filter = {0};
    text_copy(filter.text, sizeof filter.text, context->settings->options.filter);
    flame_graph_build(&flame->graph, context->result.profile, !one_program);
    flame_graph_search(&flame->graph, &filter);
    flame->kinds = flame_kinds(&flame->graph);
    if (flame->graph.length == 0)
        return;
    if (!flame->chosen)
        select_first_branch(flame);
    fit(flame);
    /* While the prompt is open, the search is not yet whole. */
    uint64_t search = text_hash(filter.text);
    if (search != flame->search && !flame->view.stack->levels[LEVEL_POPUP]) {
        flame->search = search;
        select_widest_match(flame);
    }
}

void flame_view_free(struct flame_view *flame)
{
    flame_graph_free(&flame->graph);
    free(flame->layout.boxes);
}

static void zoom_to(struct flame_view *flame, uint32_t frame)
{
    flame_path_set(&flame->zoom, &flame->graph, frame);
    flame->chosen = flame->shows_selection = true;
    fit(flame);
}

bool flame_view_can_zoom(const struct flame_view *flame)
{
    const struct flame_frame *frames = flame->graph.frames;
    return flame->graph.length == 0 || selected_frame(flame) == 0 ||
           frames[selected_frame(flame)].sums.total.weight !=
               frames[flame->layout.zoom].sums.total.weight;
}

void flame_view_next_match(struct flame_view *flame)
{
    uint32_t match =
        flame->graph.length == 0
            ? 0
            : flame_graph_next_match(&flame->graph, flame->layout.zoom, selected_frame(flame));
    if (match)
        select_frame(flame, match);
    else
        context_say(flame->view.context, "No frame here matches. Press / to search.");
}

/* Goes back the way that the selection came up, or toward the zoom, or to the widest callee. */
static bool move_down(struct flame_view *flame)
{
    struct flame_path *selection = &flame->selection;
    const struct flame_graph *graph = &flame->graph;
    uint32_t from = selected_frame(flame);
    size_t depth = graph->frames[from].depth;
    uint32_t child = flame_graph_widest_child(graph, from);
    if (!child)
        return false;
    bool above_zoom = depth < graph->frames[flame->layout.zoom].depth;
    if (above_zoom && selection->keys[depth] != flame->zoom.keys[depth]) {
        selection->keys[depth] = flame->zoom.keys[depth];
        flame->way_down = depth + 1;
    }
    selection->depth = depth + 1;
    if ((!above_zoom && depth >= flame->way_down) || selected_frame(flame) == from)
        select_frame(flame, child);
    return true;
}

static void move_by(void *self, int rows)
{
    struct flame_view *flame = self;
    if (flame->graph.length == 0)
        return;
    if (!flame->chosen)
        select_frame(flame, selected_frame(flame));
    flame->shows_selection = true;
    if (rows < 0)
        flame->selection.depth =
            (size_t)MAX((int)flame->graph.frames[selected_frame(flame)].depth + rows, 0);
    while (rows-- > 0 && move_down(flame))
        continue;
}

static void scroll_by(void *self, int rows)
{
    struct flame_view *flame = self;
    flame->top = MAX(MIN(flame->top + rows, (int)FLAME_DEPTH_MAX), 0);
    flame->shows_selection = false;
}

/* Goes to the nearest caller that is wider, since a step to any other would change nothing. */
static void zoom_out(struct flame_view *flame)
{
    const struct flame_frame *frames = flame->graph.frames;
    uint32_t frame = flame->layout.zoom;
    if (frames[frame].depth == flame->zoom.depth) {
        uint64_t weight = frames[frame].sums.total.weight;
        while (frame && frames[frame].sums.total.weight == weight)
            frame = frames[frame].parent;
    }
    zoom_to(flame, frames[frame].sums.total.weight == frames[0].sums.total.weight ? 0 : frame);
}

static bool go_back(struct flame_view *flame)
{
    char *search = flame->view.context->settings->options.filter;
    if (*search)
        *search = '\0';
    else if (flame->zoom.depth > 0 && flame->graph.length > 0)
        zoom_out(flame);
    else if (flame->row->depth == 0)
        open_row_show_tab(flame->row, TAB_FUNCTIONS);
    else
        return false;
    return true;
}

static void enter(struct flame_view *flame)
{
    uint32_t frame = selected_frame(flame);
    struct entity *entity = flame->graph.frames[frame].entity;
    if (flame_view_can_zoom(flame))
        zoom_to(flame, frame);
    else if (entity->kind == ENTITY_FUNCTION)
        open_row_enter_function(flame->row, entity);
}

static bool handle_key(void *self, int key)
{
    struct flame_view *flame = self;
    if (key == KEY_ESCAPE)
        return go_back(flame);
    if (key != KEY_LEFT && key != KEY_RIGHT && !key_is_enter(key))
        return false;
    if (flame->graph.length > 0 && key_is_enter(key))
        enter(flame);
    else if (flame->graph.length > 0)
        select_frame(flame, flame_layout_neighbour(&flame->layout, &flame->graph,
                                                   selected_frame(flame), key == KEY_LEFT));
    return true;
}

static void on_graph(void *self, struct click click)
{
    struct flame_view *flame = self;
    const struct flame_box *box =
        flame->graph.length == 0
            ? NULL
            : flame_layout_find(&flame->layout, &flame->graph,
                                (size_t)click.argument + (size_t)click.y, click.x);
    if (box && box->frame == selected_frame(flame))
        zoom_to(flame, box->frame);
    else if (box)
        select_frame(flame, box->frame);
    flame->shows_selection = false;
}

static int line_count(const struct flame_view *flame, uint32_t selected)
{
    const struct flame_frame *frames = flame->graph.frames;
    uint32_t deepest = flame->layout.boxes[flame->layout.length - 1].frame;
    return (int)MAX(frames[deepest].depth, frames[selected].depth) + 1;
}

/* Keeps a few lines in sight on both sides of the selection, to show its callers and callees. */
static void scroll_to_selection(struct flame_view *flame, uint32_t selected, int page)
{
    int depth = (int)flame->graph.frames[selected].depth;
    if (flame->shows_selection)
        flame->top = MAX(MIN(flame->top, depth - page / 6), depth + page * 2 / 3 + 1 - page);
    flame->top = MAX(MIN(flame->top, line_count(flame, selected) - page), 0);
}

static void draw_box(const struct flame_view *flame, struct flame_box placed, enum frame_look look,
                     struct box box)
{
    const struct flame_frame *frame = &flame->graph.frames[placed.frame];
    struct pen line = pen_in(flame->view.context->terminal, box, (int)frame->depth - flame->top);
    pen_take(&line, placed.x);
    if (pen_width(&line) > 0)
        flame_draw_frame(frame, look, pen_take(&line, placed.width));
}

static void draw_graph(struct flame_view *flame, uint32_t selected, struct box box)
{
    const struct flame_layout *layout = &flame->layout;
    uint32_t zoom_depth = flame->graph.frames[layout->zoom].depth;
    flame->view.stack->page = box.height;
    scroll_to_selection(flame, selected, box.height);
    for (size_t i = 0; i < layout->length; i++)
        draw_box(flame, layout->boxes[i], i < zoom_depth ? FRAME_ABOVE_ZOOM : FRAME_USUAL, box);
    /* The selection shows even if it is too narrow for a cell of its own. */
    struct flame_box placed = flame_layout_place(layout, &flame->graph, selected);
    placed.x = MIN(placed.x, layout->width - 1);
    placed.width = MAX(placed.width, 1);
    draw_box(flame, placed, FRAME_SELECTED, box);
    click_map_add(flame->view.context->clicks,
                  (struct click_area){box, on_graph, flame, flame->top});
}

/* Says what the search found, what is out of sight, and what the colours mean. */
static void draw_rule(const struct flame_view *flame, int below, struct pen pen)
{
    const struct flame_graph *graph = &flame->graph;
    char share[FORMAT_SIZE];
    if (!filter_is_empty(flame->view.context->settings->options.filter)) {
        format_value(share, UNIT_PERCENT, profile_share(graph->profile, graph->matched));
        if (graph->matched.count > 0)
            pen_format(&pen, STYLE_MATCH, "*Matches: %s%%", share);
        else
            pen_write(&pen, STYLE_WARNING, "No matches");
        pen_take(&pen, 2);
    }
    if (graph->frames[selected_frame(flame)].depth < flame->selection.depth)
        pen_write(&pen, STYLE_WARNING, "The selected frame has no samples now  ");
    if (flame->top > 0)
        pen_format(&pen, STYLE_ACCENT, "%s%d above  ", pen_glyph(&pen, "▲ ", ""), flame->top);
    if (below > 0)
        pen_format(&pen, STYLE_ACCENT, "%s%d below  ", pen_glyph(&pen, "▼ ", ""), below);
    flame_draw_legend(flame->kinds, &pen);
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "─", "-"), pen_width(&pen));
}

static void draw_selection(const struct flame_view *flame, uint32_t selected, struct box box)
{
    struct terminal *terminal = flame->view.context->terminal;
    const struct flame_frame *frame = &flame->graph.frames[selected];
    struct pen pen = pen_take_line(terminal, &box);
    pen_write_wrapped(&pen, &box, box.height - 1, STYLE_STRONG, flame_frame_name(frame));
    pen = box.height > 0 ? pen_take_line(terminal, &box) : pen;
    profile_sums_write(&pen, flame->graph.profile, frame->sums);
    if (frame->entity && frame->entity->kind == ENTITY_FUNCTION && frame->entity->object[0]) {
        pen_separate(&pen);
        pen_format(&pen, STYLE_PLAIN, "in %s", frame->entity->object);
    }
}

static void draw(void *self, struct box box)
{
    struct flame_view *flame = self;
    const struct context *context = flame->view.context;
    row_view_draw_top(flame->row, &box);
    profile_heading_draw(context, &box);
    if (profile_absence_draw(context, box) || flame->graph.length == 0)
        return;
    if (flame->layout.width != COLS)
        fit(flame);
    uint32_t selected = selected_frame(flame);
    int name_width =
        unicode_width(flame_frame_name(&flame->graph.frames[selected]), context->terminal->ascii);
    int name_lines = MIN(1 + name_width / MAX(box.width, 1), box.height / 4);
    struct box graph = box_take_lines(&box, box.height - (name_lines > 0 ? name_lines + 2 : 0));
    draw_graph(flame, selected, graph);
    draw_rule(flame, line_count(flame, selected) - flame->top - graph.height,
              pen_take_line(context->terminal, &box));
    draw_selection(flame, selected, box);
}

const struct view_ops flame_view_ops = {
    LEVEL_FLAME,        .opaque = true,         .draw = draw,
    .move_by = move_by, .scroll_by = scroll_by, .key = handle_key};

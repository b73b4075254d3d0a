#include "tui/views/function_view.h"

#include <string.h>

#include "tui/views/row_view.h"
#include "tui/widgets/profile_heading.h"
#include "util/unicode.h"

static struct open_function *open_function(const struct function_view *view)
{
    return &view->row->functions[view->row->function_depth - 1];
}

void function_view_refresh(struct function_view *view)
{
    if (view->row->function_depth == 0) {
        view_stack_remove(&view->view);
        function_parts_free(&view->parts);
        return;
    }
    view_stack_push(&view->view);
    function_parts_find(&view->parts, view->view.context->result.profile,
                        open_function(view)->function);
}

/* Positions count through the three lists, one after another. */
static int first_position(const struct function_view *view, int list)
{
    size_t position = 0;
    while (list-- > 0)
        position += view->parts.lists[list].length;
    return (int)position;
}

/* The position of the selected part. If that has no samples now, the first of its list. */
static int cursor_of(const struct function_view *view)
{
    const struct open_function *open = open_function(view);
    const struct part_list *list = &view->parts.lists[open->list];
    int first = first_position(view, open->list);
    for (size_t i = 0; i < list->length; i++)
        if (list->items[i].key == open->key)
            return first + (int)i;
    return MIN(first, first_position(view, PART_KINDS) - 1);
}

/* Selects the nearest part, and returns it. Returns NULL if there are none. */
static const struct function_part *select_part(struct function_view *view, int position)
{
    struct open_function *open = open_function(view);
    position = MIN(MAX(position, 0), first_position(view, PART_KINDS) - 1);
    if (position < 0)
        return NULL;
    for (open->list = 0; position >= (int)view->parts.lists[open->list].length; open->list++)
        position -= (int)view->parts.lists[open->list].length;
    open->key = view->parts.lists[open->list].items[position].key;
    return &view->parts.lists[open->list].items[position];
}

static void move_by(void *self, int rows)
{
    select_part(self, cursor_of(self) + rows);
}

/* The walk goes on in the same direction, so that Enter after Enter follows the hottest path. */
static void enter(struct function_view *view)
{
    const struct function_part *part = select_part(view, cursor_of(view));
    int list = open_function(view)->list;
    if (!part || !part->function)
        return;
    open_row_enter_function(view->row, part->function);
    open_function(view)->list = list;
}

static bool handle_key(void *self, int key)
{
    struct function_view *view = self;
    if (key_is_enter(key))
        enter(view);
    else if (key == KEY_ESCAPE)
        open_row_return_to_function(view->row, view->row->function_depth - 1);
    return key_is_enter(key) || key == KEY_ESCAPE || key == KEY_LEFT || key == KEY_RIGHT;
}

static void on_part(void *self, struct click click)
{
    struct function_view *view = self;
    if (view->row->function_depth == 0)
        return;
    if (click.argument + click.y == cursor_of(view))
        enter(view);
    else
        select_part(view, click.argument + click.y);
}

/* The end of a path says most, so a path that is too long loses its beginning. */
static void write_line(struct pen *pen, enum style style, const struct function_part *part)
{
    char number[FORMAT_SIZE];
    const char *path = part->source;
    text_format(number, sizeof number, ":%u", (unsigned)part->line);
    int excess = unicode_width(path, pen->terminal->ascii) + (int)strlen(number) - pen_width(pen);
    if (excess > 0) {
        pen_write(pen, style, pen_glyph(pen, "…", "+"));
        path += unicode_prefix(path, excess + 2, pen->terminal->ascii);
    }
    pen_write(pen, style, path);
    pen_write(pen, style == STYLE_PLAIN ? STYLE_STRONG : style, number);
}

static void draw_part(const struct function_view *view, const struct function_part *part,
                      bool selected, struct pen pen)
{
    enum { BAR_WIDTH = 10 };
    const struct function_parts *parts = &view->parts;
    enum style plain = selected ? STYLE_SELECTED : STYLE_PLAIN;
    enum style faint = selected ? STYLE_SELECTED : STYLE_FAINT;
    char share[FORMAT_SIZE];
    pen_fill(&pen, plain);
    format_value(share, UNIT_PERCENT, profile_share(parts->profile, part->sum));
    pen_format(&pen, plain, "%6s%% ", share);
    /* A full bar is all of the function's samples. */
    double filled = (double)part->sum.weight / (double)MAX(parts->sums.total.weight, 1);
    struct pen bar = pen_take(&pen, BAR_WIDTH);
    pen_repeat(&bar, selected ? STYLE_SELECTED_CHART : STYLE_CHART_TIME, pen_glyph(&bar, "■", "#"),
               (int)(filled * BAR_WIDTH + 0.5));
    pen_repeat(&bar, faint, pen_glyph(&bar, "·", "."), BAR_WIDTH);
    pen_take(&pen, 1);
    if (!part->function) {
        write_line(&pen, plain, part);
        return;
    }
    pen_write_ends(&pen, plain, part->function->name);
    if (pen_width(&pen) > unicode_width(part->function->object, pen.terminal->ascii) + 1)
        pen_format(&pen, faint, "  %s", part->function->object);
}

static const char *why_empty(const struct function_view *view, int list)
{
    const char *object = open_function(view)->function->object;
    if (list != PART_LINE)
        return "None in these samples.";
    if (view->parts.sums.self.count == 0)
        return "None: all of its samples are in its callees.";
    if (!*object || *object == '[')
        return "Lines are not known for this kind of code.";
    return "No debug information. Build with -g, or install the -dbgsym package.";
}

static void draw_list(struct function_view *view, int kind, struct box box)
{
    static const char *const titles[] = {"Callers", "Callees", "Hottest lines"};
    const struct context *context = view->view.context;
    const struct function_parts *parts = &view->parts;
    const struct part_list *list = &parts->lists[kind];
    struct pen pen = pen_take_line(context->terminal, &box);
    int first = first_position(view, kind);
    int cursor = cursor_of(view) - first;
    int top = cursor < (int)list->length ? MAX(cursor + 1 - box.height, 0) : 0;
    int lines = MIN((int)list->length - top, box.height);
    char text[FORMAT_SIZE];
    pen_write(&pen, STYLE_STRONG, titles[kind]);
    if (lines < (int)list->length && lines > 0)
        pen_format(&pen, STYLE_FAINT, " %d to %d of %zu", top + 1, top + lines, list->length);
    if (kind == PART_LINE && list->length > 0 && parts->without_line.count > 0) {
        format_value(text, UNIT_PERCENT, profile_share(parts->profile, parts->without_line));
        pen_format(&pen, STYLE_FAINT, " (%s%% has no known line)", text);
    }
    pen_rule(&pen);
    for (int line = 0; line < lines; line++)
        draw_part(view, &list->items[top + line], top + line == cursor,
                  pen_in(context->terminal, box, line));
    pen = pen_in(context->terminal, box, 0);
    if (list->length == 0)
        pen_format(&pen, STYLE_FAINT, "  %s", why_empty(view, kind));
    click_map_add(context->clicks,
                  (struct click_area){box_take_lines(&box, lines), on_part, view, first + top});
}

/* Gives a line to each list in turn, so that a long one does not crowd out the others. */
static void draw_lists(struct function_view *view, struct box box)
{
    int heights[PART_KINDS] = {0};
    int spare = box.height;
    for (int round = 0; round < box.height; round++) {
        for (int kind = 0; kind < PART_KINDS && spare > 0; kind++) {
            bool wants = heights[kind] < 1 + MAX((int)view->parts.lists[kind].length, 1);
            heights[kind] += wants;
            spare -= wants;
        }
    }
    view->view.stack->page = box.height / PART_KINDS;
    for (int kind = 0; kind < PART_KINDS; kind++) {
        box_take_lines(&box, spare >= PART_KINDS);
        draw_list(view, kind, box_take_lines(&box, heights[kind]));
    }
}

static void draw(void *self, struct box box)
{
    struct function_view *view = self;
    const struct context *context = view->view.context;
    const struct entity *function = open_function(view)->function;
    row_view_draw_top(view->row, &box);
    profile_heading_draw(context, &box);
    struct pen pen = pen_take_line(context->terminal, &box);
    pen_write_wrapped(&pen, &box, box.height / 6, STYLE_BADGE, function->name);
    if (profile_absence_draw(context, box))
        return;
    pen = pen_take_line(context->terminal, &box);
    profile_sums_write(&pen, view->parts.profile, view->parts.sums);
    if (function->object[0]) {
        pen_separate(&pen);
        pen_format(&pen, STYLE_PLAIN, "in %s", function->object);
    }
    if (view->parts.sums.total.count > 0)
        draw_lists(view, box);
}

const struct view_ops function_view_ops = {LEVEL_FUNCTION, .opaque = true, .draw = draw,
                                           .move_by = move_by, .key = handle_key};

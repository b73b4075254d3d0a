#include "tui/widgets/flame.h"

#include <string.h>

#include "util/unicode.h"

enum code_kind { CODE_USER, CODE_KERNEL, CODE_JIT, CODE_UNNAMED, CODE_KINDS };

/* Without colours, what fills a frame after its name tells its kind. With them, the tag does. */
static const struct {
    const char *name;
    const char *tag;
    const char *fill[2]; /* in Unicode and in ASCII */
    enum style style;    /* the first of its shades */
    unsigned shades;
} kinds[CODE_KINDS] = {
    [CODE_USER] = {"user", "", {"─", "-"}, STYLE_USER_1, 4},
    [CODE_KERNEL] = {"kernel", " [k]", {"═", "="}, STYLE_KERNEL_1, 2},
    [CODE_JIT] = {"JIT", " [j]", {"~", "~"}, STYLE_JIT_1, 2},
    [CODE_UNNAMED] = {"no name", "", {"·", "."}, STYLE_UNNAMED_1, 2},
};

static enum code_kind kind_of(const struct entity *function)
{
    size_t length = strlen(function->object);
    if (strcmp(function->object, OBJECT_KERNEL) == 0)
        return CODE_KERNEL;
    if (strcmp(function->object, OBJECT_JIT) == 0)
        return CODE_JIT;
    bool is_offset = strncmp(function->name, function->object, length) == 0 &&
                     strncmp(function->name + length, "+0x", strlen("+0x")) == 0;
    return length == 0 || is_offset ? CODE_UNNAMED : CODE_USER;
}

static bool is_function(const struct flame_frame *frame)
{
    return frame->entity && frame->entity->kind == ENTITY_FUNCTION;
}

const char *flame_frame_name(const struct flame_frame *frame)
{
    return frame->entity ? entity_title(frame->entity) : "all";
}

static enum style style_of(const struct flame_frame *frame, enum code_kind kind,
                           enum frame_look look)
{
    if (look == FRAME_SELECTED)
        return STYLE_BADGE;
    if (frame->matches)
        return STYLE_MATCH;
    if (look == FRAME_ABOVE_ZOOM || !is_function(frame))
        return STYLE_OUTER_FRAME;
    /* A function has the same shade at all times. */
    return (enum style)(kinds[kind].style + (hash_mix(frame->key, 0) >> 32) % kinds[kind].shades);
}

static const char *fill_of(const struct pen *pen, enum code_kind kind)
{
    return pen->terminal->color ? " " : kinds[kind].fill[pen->terminal->ascii];
}

void flame_draw_frame(const struct flame_frame *frame, enum frame_look look, struct pen pen)
{
    enum { NAME_WIDTH_MIN = 3 };
    enum code_kind kind = is_function(frame) ? kind_of(frame->entity) : CODE_USER;
    enum style style = style_of(frame, kind, look);
    const char *name = flame_frame_name(frame);
    const char *tag = pen.terminal->color ? kinds[kind].tag : "";
    if (frame->matches || look == FRAME_SELECTED)
        pen_write(&pen, style, look == FRAME_SELECTED ? pen_glyph(&pen, "▸", ">") : "*");
    else
        pen_write(&pen, style, pen_glyph(&pen, pen.terminal->color ? "▏" : "│", "|"));
    if (pen_width(&pen) >= NAME_WIDTH_MIN ||
        unicode_width(name, pen.terminal->ascii) <= pen_width(&pen))
        pen_write(&pen, style, name);
    if (pen_width(&pen) >= (int)strlen(tag))
        pen_write(&pen, style, tag);
    pen_repeat(&pen, style, fill_of(&pen, kind), pen_width(&pen) - pen.terminal->color);
    /* Curses would erase spaces that end a line, and not all terminals colour what they erase. */
    pen_repeat(&pen, style, pen_glyph(&pen, "\u00a0", pen.end == COLS ? "|" : " "), 1);
}

unsigned flame_kinds(const struct flame_graph *graph)
{
    unsigned found = 0;
    for (size_t i = 0; graph->length > 0 && i < graph->profile->functions.length; i++)
        found |= 1U << kind_of(graph->profile->functions.items[i]);
    return found;
}

void flame_draw_legend(unsigned found, struct pen *pen)
{
    for (int kind = CODE_KINDS - 1; kind >= 0; kind--) {
        int width = (int)strlen(kinds[kind].name) + 5;
        if (!(found & 1U << kind) || width > pen_width(pen))
            continue;
        struct pen item = {pen->terminal, pen->y, pen->end - width, pen->end};
        pen->end -= width;
        pen_take(&item, 2);
        pen_repeat(&item, kinds[kind].style, fill_of(pen, (enum code_kind)kind), 2);
        pen_format(&item, STYLE_FAINT, " %s", kinds[kind].name);
    }
}

/* Draws text within a line or a box of the screen, and cuts off whatever does not fit. */
#pragma once

#include "tui/terminal.h"

/* A position on a line, which moves right with each text. Nothing is drawn at or past `end`. */
struct pen {
    struct terminal *terminal;
    int y;
    int x;
    int end;
};

/* A pen at the left of a line. */
struct pen pen_at(struct terminal *terminal, int y);

/* A part of the screen. It may be empty, or reach past the screen. */
struct box {
    int y;
    int x;
    int height;
    int width;
};

/* A pen for a line of a box. It draws nothing if the box has no such line. */
struct pen pen_in(struct terminal *terminal, struct box box, int line);

/* Removes the top line from a box, and returns a pen for that line. */
struct pen pen_take_line(struct terminal *terminal, struct box *box);

/* These remove lines from the top of a box, or cells from its left, and return the removed part. */
struct box box_take_lines(struct box *box, int height);
struct box box_take_cells(struct box *box, int width);

/* Moves `pen` past its next `width` cells, and returns a pen for those cells. */
struct pen pen_take(struct pen *pen, int width);

/* The text may be untrusted: its control characters never reach the terminal. */
void pen_write(struct pen *pen, enum style style, const char *text);
void pen_format(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3);

/* Leaves out the middle of a text that is too long, since a function is told by the end of its
 * name. */
void pen_write_ends(struct pen *pen, enum style style, const char *text);

/* Goes on in up to `more` lines, which it takes from `rest`. Breaks at spaces where it can. */
void pen_write_wrapped(struct pen *pen, struct box *rest, int more, enum style style,
                       const char *text);

/* Draws at the right end, which then moves left. If the text does not fit, only returns false. */
bool pen_write_right(struct pen *pen, enum style style, const char *text);

/* Writes a glyph of one cell several times. */
void pen_repeat(struct pen *pen, enum style style, const char *glyph, int times);

/* Writes a faint label in a field of LABEL_WIDTH cells, so that the values of all lines align. */
enum { LABEL_WIDTH = 9 };
void pen_label(struct pen *pen, const char *label);

/* Ends a title with a thin line. */
void pen_rule(struct pen *pen);

/* Colours the rest of the line, without moving the pen. */
void pen_fill(const struct pen *pen, enum style style);

/* The number of cells that are left. */
static inline int pen_width(const struct pen *pen)
{
    return pen->end - pen->x;
}

/* The cells that the pen has passed since it was at column `from`. */
static inline struct box pen_span(const struct pen *pen, int from)
{
    return (struct box){pen->y, from, 1, pen->x - from};
}

/* Chooses the form of a glyph that the terminal can show. */
static inline const char *pen_glyph(const struct pen *pen, const char *unicode, const char *ascii)
{
    return pen->terminal->ascii ? ascii : unicode;
}

/* Draws the dot between the items of a line. */
void pen_separate(struct pen *pen);

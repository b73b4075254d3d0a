#include "tui/pen.h"

#include <stdarg.h>
#include <string.h>

#include "util/unicode.h"

struct pen pen_at(struct terminal *terminal, int y)
{
    return (struct pen){terminal, y, 0, y >= 0 && y < LINES ? COLS : 0};
}

struct pen pen_in(struct terminal *terminal, struct box box, int line)
{
    struct pen pen = pen_at(terminal, line >= 0 && line < box.height ? box.y + line : -1);
    pen_take(&pen, box.x);
    return pen_take(&pen, box.width);
}

struct pen pen_take_line(struct terminal *terminal, struct box *box)
{
    return pen_in(terminal, box_take_lines(box, 1), 0);
}

struct box box_take_lines(struct box *box, int height)
{
    struct box taken = *box;
    taken.height = MAX(MIN(height, box->height), 0);
    box->y += taken.height;
    box->height -= taken.height;
    return taken;
}

struct box box_take_cells(struct box *box, int width)
{
    struct box taken = *box;
    taken.width = MAX(MIN(width, box->width), 0);
    box->x += taken.width;
    box->width -= taken.width;
    return taken;
}

struct pen pen_take(struct pen *pen, int width)
{
    struct pen taken = *pen;
    taken.end = pen->x = MIN(pen->x + MAX(width, 0), pen->end);
    return taken;
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
    struct terminal *terminal = pen->terminal;
    buffer_truncate(&terminal->scratch, 0);
    int cells = unicode_fit(&terminal->scratch, text, pen_width(pen), terminal->ascii);
    if (cells == 0)
        return;
    attrset((int)terminal->styles[style]);
    /* Given bytes, curses would decode them again, slowly and one at a time. */
    move(pen->y, pen->x);
    for (const char *rest = terminal->scratch.data; *rest;) {
        wchar_t wide[128];
        int length = 0;
        while (*rest && length < (int)COUNT_OF(wide))
            wide[length++] = (wchar_t)unicode_next(&rest);
        addnwstr(wide, length);
    }
    pen->x += cells;
}

void pen_write_ends(struct pen *pen, enum style style, const char *text)
{
    bool ascii = pen->terminal->ascii;
    int width = unicode_width(text, ascii);
    if (width > pen_width(pen) && pen_width(pen) >= 3) {
        struct pen start = pen_take(pen, pen_width(pen) / 3);
        pen_write(&start, style, text);
        text += unicode_prefix(text, width - pen_width(pen), ascii);
        /* The cut may fall within a wide character. */
        if (unicode_width(text, ascii) > pen_width(pen))
            unicode_next(&text);
    }
    pen_write(pen, style, text);
}

void pen_format(struct pen *pen, enum style style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_write(pen, style, text);
}

void pen_write_wrapped(struct pen *pen, struct box *rest, int more, enum style style,
                       const char *text)
{
    for (; more > 0 && rest->height > 0; more--) {
        size_t length = unicode_prefix(text, pen_width(pen), pen->terminal->ascii);
        if (!text[length])
            break;
        const char *blank = memrchr(text, ' ', length + 1);
        length = blank && (size_t)(blank - text) > length * 2 / 3 ? (size_t)(blank - text) : length;
        pen_format(pen, style, "%.*s", (int)length, text);
        text += length + (text[length] == ' ');
        *pen = pen_take_line(pen->terminal, rest);
    }
    pen_write(pen, style, text);
}

bool pen_write_right(struct pen *pen, enum style style, const char *text)
{
    int cells = unicode_width(text, pen->terminal->ascii);
    if (cells > pen_width(pen))
        return false;
    struct pen right = {pen->terminal, pen->y, pen->end - cells, pen->end};
    pen_write(&right, style, text);
    pen->end -= cells;
    return true;
}

void pen_repeat(struct pen *pen, enum style style, const char *glyph, int times)
{
    cchar_t cell;
    wchar_t wide[] = {(wchar_t)unicode_next(&glyph), 0};
    attr_t attributes = pen->terminal->styles[style];
    times = MIN(times, pen_width(pen));
    if (times <= 0)
        return;
    attrset((int)A_NORMAL);
    setcchar(&cell, wide, attributes & ~A_COLOR, (short)PAIR_NUMBER((int)attributes), NULL);
    mvhline_set(pen->y, pen->x, &cell, times);
    pen->x += times;
}

void pen_label(struct pen *pen, const char *label)
{
    struct pen left = pen_take(pen, LABEL_WIDTH);
    pen_write(&left, STYLE_FAINT, label);
}

void pen_rule(struct pen *pen)
{
    pen_take(pen, 1);
    pen_repeat(pen, STYLE_FAINT, pen_glyph(pen, "─", "-"), pen_width(pen));
}

void pen_fill(const struct pen *pen, enum style style)
{
    attrset((int)A_NORMAL);
    if (pen_width(pen) > 0)
        mvhline(pen->y, pen->x, ' ' | pen->terminal->styles[style], pen_width(pen));
}

void pen_separate(struct pen *pen)
{
    pen_write(pen, STYLE_FAINT, pen_glyph(pen, " · ", " | "));
}

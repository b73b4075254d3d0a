#include "tui/widgets/chart_axes.h"

#include <math.h>
#include <string.h>

enum { SCALE_WIDTH = 5, STRETCH_MAX = 4 };

static int64_t choose_step(const struct context *context, const struct chart *chart, int length)
{
    int64_t history = ring_span(&context_model(context)->ring);
    int64_t span = chart->zoomed_out ? history : MIN(chart->slowdown_began * 5 / 4, history);
    int64_t step = (MAX(span - 1, 0) / length / context->interval + 1) * context->interval;
    /* A short history is stretched, or it would leave most of a wide chart empty. */
    return step / MAX(MIN(step * length / MAX(history, 1), STRETCH_MAX), 1);
}

bool chart_axes_place(struct chart_axes *axes, const struct context *context,
                      const struct chart *chart, struct box box)
{
    int height = box.height - 1 - !chart->shares_axis;
    box.width = MIN(box.width, SCALE_WIDTH + 1 + CHART_CELLS_MAX);
    /* An odd number of lines has one in the middle, for a label. */
    if (height > 5 && height % 2 == 0) {
        box_take_lines(&box, 1);
        height--;
    }
    axes->title = pen_in(context->terminal, box, 0);
    axes->area =
        (struct box){box.y + 1, box.x + SCALE_WIDTH + 1, height, box.width - SCALE_WIDTH - 1};
    axes->values_per_cell = context->terminal->ascii ? 1 : 2;
    if (axes->area.width < 2 || height < 1)
        return false;
    axes->step = choose_step(context, chart, axes->area.width * axes->values_per_cell);
    return true;
}

/* A slight excess, as in 100.2%, is ignored. */
double chart_axes_top(double most, enum unit unit)
{
    static const double steps[] = {1, 1.5, 2, 3, 4, 6, 8, 10};
    double thousand = unit == UNIT_BYTES ? 1024 : 1000;
    double power = pow(thousand, fmax(floor(log(most) / log(thousand)), 0));
    power *= pow(10, floor(log10(most / power)));
    size_t i = 0;
    while (i + 1 < COUNT_OF(steps) && steps[i] * power * 1.02 < most)
        i++;
    return steps[i] * power;
}

/* Draws a label of the scale without trailing zeros: "1.5k", "40". */
static void draw_scale(struct pen pen, enum unit unit, double number)
{
    char text[FORMAT_SIZE];
    format_value(text, unit, (struct value){.number = number});
    char *point = strchr(text, '.');
    if (point) {
        char *rest = point + 1 + strspn(point + 1, "0123456789");
        char *end = rest;
        while (end > point && (end[-1] == '0' || end[-1] == '.'))
            end--;
        memmove(end, rest, strlen(rest) + 1);
    }
    pen_write_right(&pen, STYLE_FAINT, text);
}

/* The round time between the labels of the time axis, which is `least` or more. */
static int64_t mark_distance(int64_t least)
{
    static const int seconds[] = {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600};
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        if (seconds[i] * SECOND >= least)
            return seconds[i] * SECOND;
    return (least / HOUR + 1) * HOUR;
}

/* Returns false if the label does not fit, or would cover the cells from `taken` to `taken_end`. */
static bool draw_mark(struct pen pen, int centre, int64_t ago, int taken, int taken_end)
{
    char text[CLOCK_TEXT_SIZE];
    clock_format_duration(text, ago);
    if (ago % MINUTE == 0 && ago < HOUR)
        text_format(text, sizeof text, "%dm", (int)(ago / MINUTE));
    int width = (int)strlen(text) + 3;
    int x = centre - width / 2;
    if (x < pen.x || x + width > pen.end || (x + width > taken && x < taken_end))
        return false;
    pen.x = x;
    pen_format(&pen, STYLE_FAINT, " -%s ", text);
    return true;
}

static void draw_time_axis(const struct context *context, const struct chart *chart,
                           const struct chart_axes *axes, struct pen pen)
{
    enum { MARK_WIDTH = 9 };
    const struct snapshot *snapshot = ring_at(&context_model(context)->ring, 0);
    char text[FORMAT_SIZE] = "now";
    pen_take(&pen, SCALE_WIDTH);
    pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, "└", "+"));
    struct pen line = pen;
    pen_repeat(&line, STYLE_FAINT, pen_glyph(&pen, "─", "-"), axes->area.width);
    if (snapshot && (time_cursor_in_past(&context->time) || context->ending[0]))
        clock_format_local(text, snapshot->time);
    int right = pen.end;
    if (pen_write_right(&pen, STYLE_FAINT, text))
        pen_write_right(&pen, STYLE_FAINT, " ");

    int64_t cell = axes->step * axes->values_per_cell;
    int began = right - (int)((chart->slowdown_began + cell / 2) / cell);
    int ended = right - (int)((chart->slowdown_ended + cell / 2) / cell);
    line = (struct pen){pen.terminal, pen.y, MAX(began, pen.x), pen.end};
    pen_repeat(&line, STYLE_WARNING, pen_glyph(&pen, "═", "="), ended - line.x);

    int64_t distance = mark_distance(cell * MAX(axes->area.width / 5, (int)MARK_WIDTH));
    bool any = false;
    for (int64_t ago = distance; ago <= cell * axes->area.width; ago += distance)
        any |= draw_mark(pen, right - (int)(ago / cell), ago, began, ended);
    if (!any) {
        format_duration(text, cell * axes->area.width);
        pen_format(&pen, STYLE_FAINT, "-%s ", text);
    }
}

void chart_axes_draw(const struct chart_axes *axes, const struct context *context,
                     const struct chart *chart, enum unit unit, double top)
{
    int height = axes->area.height;
    struct box box = {axes->area.y, axes->area.x - SCALE_WIDTH - 1, height + 1,
                      axes->area.width + SCALE_WIDTH + 1};
    for (int level = 0; level < height; level++) {
        struct pen pen = pen_in(context->terminal, box, height - 1 - level);
        struct pen scale = pen_take(&pen, SCALE_WIDTH);
        bool labelled =
            level == 0 || level == height - 1 || (height > 4 && 2 * level == height - 1);
        if (labelled)
            draw_scale(scale, unit, height > 1 ? top * level / (height - 1) : top);
        pen_write(&pen, STYLE_FAINT,
                  labelled ? pen_glyph(&pen, "┤", "+") : pen_glyph(&pen, "│", "|"));
    }
    if (!chart->shares_axis)
        draw_time_axis(context, chart, axes, pen_in(context->terminal, box, height));
}

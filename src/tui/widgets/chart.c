#include "tui/widgets/chart.h"

#include <math.h>
#include <string.h>

#include "util/unicode.h"
#include "view/sparkline.h"

enum { SCALE_WIDTH = 5, CELLS_MAX = 512, STRETCH_MAX = 4, DOTS_HIGH = 4, BRAILLE = 0x2800 };

struct plot {
    struct value values[2 * CELLS_MAX];
    int cells;
    int values_per_cell;
    int64_t step; /* the time that each value covers */
    double top;
    unsigned quality; /* of the values that are known */
};

enum style chart_style(const struct column *column)
{
    if (event_mask_equal(column->metric.events, event_mask_of(EVENT_TASK_CLOCK)))
        return STYLE_CHART_TIME;
    return column->unit == UNIT_RATIO || column->unit == UNIT_PERCENT ? STYLE_CHART_RATIO
                                                                      : STYLE_CHART_EVENTS;
}

/* The round number for the top of the scale. A slight excess, as in 100.2%, is ignored. */
static double round_up(double number, double thousand)
{
    static const double steps[] = {1, 1.5, 2, 3, 4, 6, 8, 10};
    double unit = pow(thousand, fmax(floor(log(number) / log(thousand)), 0));
    unit *= pow(10, floor(log10(number / unit)));
    size_t i = 0;
    while (i + 1 < COUNT_OF(steps) && steps[i] * unit * 1.02 < number)
        i++;
    return steps[i] * unit;
}

static void fill(struct plot *plot, const struct context *context, const struct chart *chart)
{
    const struct model *model = context_model(context);
    const struct ring *ring = &model->ring;
    int length = plot->cells * plot->values_per_cell;
    int64_t span = chart->slowdown_began * 5 / 4;
    int64_t history = ring_span(ring);
    span = chart->zoomed_out ? history : MIN(span, history);
    plot->step = (MAX(span - 1, 0) / length / context->interval + 1) * context->interval;
    /* A short history is stretched, or it would leave most of a wide chart empty. */
    plot->step /= MAX(MIN(plot->step * length / MAX(history, 1), STRETCH_MAX), 1);
    struct metric_history series = column_history(chart->column, chart->target);
    metric_history_plot(model, &series, plot->step, plot->values, (size_t)length);

    double most = chart->column->unit == UNIT_PERCENT ? 10 : sparkline_min_scale(chart->column);
    most = fmax(most, chart->least_top);
    plot->quality = 0;
    for (int i = 0; i < length; i++) {
        most = fmax(most, plot->values[i].number);
        plot->quality |= quality_known(plot->values[i].quality) ? plot->values[i].quality : 0;
    }
    /* A steady ratio needs space above it, or it would fill the whole chart. */
    most *= chart->column->unit == UNIT_RATIO ? 1.1 : 1;
    plot->top = round_up(most, chart->column->unit == UNIT_BYTES ? 1024 : 1000);
}

/* How many of a cell's dots a value fills. Zero is one dot, so that it is not taken for a gap. */
static int dots_of(const struct plot *plot, int index, int level, int height)
{
    struct value value = plot->values[index];
    if (!quality_known(value.quality) || value.number < 0)
        return 0;
    long dots = 1 + lround(fmin(value.number / plot->top, 1) * (height * DOTS_HIGH - 1));
    return (int)MAX(MIN(dots - (long)level * DOTS_HIGH, (long)DOTS_HIGH), 0);
}

static void draw_level(const struct plot *plot, struct pen pen, enum style style, int level,
                       int height)
{
    static const uint32_t left[] = {0, 0x40, 0x44, 0x46, 0x47};
    static const uint32_t right[] = {0, 0x80, 0xa0, 0xb0, 0xb8};
    struct buffer text = {0};
    for (int cell = 0; cell < plot->cells; cell++) {
        int first = dots_of(plot, cell * plot->values_per_cell, level, height);
        uint32_t glyph = (uint32_t) " _.=#"[first];
        if (plot->values_per_cell == 2) {
            uint32_t dots = left[first] | right[dots_of(plot, 2 * cell + 1, level, height)];
            glyph = dots ? BRAILLE + dots : ' ';
        }
        unicode_add(&text, glyph);
    }
    pen_write(&pen, style, text.data);
    buffer_free(&text);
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
                           const struct plot *plot, struct pen pen)
{
    enum { MARK_WIDTH = 9 };
    const struct snapshot *snapshot = ring_at(&context_model(context)->ring, 0);
    char text[FORMAT_SIZE] = "now";
    pen_take(&pen, SCALE_WIDTH);
    pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, "└", "+"));
    struct pen line = pen;
    pen_repeat(&line, STYLE_FAINT, pen_glyph(&pen, "─", "-"), plot->cells);
    if (snapshot && (time_cursor_in_past(&context->time) || context->ending[0]))
        clock_format_local(text, snapshot->time);
    int right = pen.end;
    if (pen_write_right(&pen, STYLE_FAINT, text))
        pen_write_right(&pen, STYLE_FAINT, " ");

    int64_t cell = plot->step * plot->values_per_cell;
    int began = right - (int)((chart->slowdown_began + cell / 2) / cell);
    int ended = right - (int)((chart->slowdown_ended + cell / 2) / cell);
    line = (struct pen){pen.terminal, pen.y, MAX(began, pen.x), pen.end};
    pen_repeat(&line, STYLE_WARNING, pen_glyph(&pen, "═", "="), ended - line.x);

    int64_t distance = mark_distance(cell * MAX(plot->cells / 5, (int)MARK_WIDTH));
    bool any = false;
    for (int64_t ago = distance; ago <= cell * plot->cells; ago += distance)
        any |= draw_mark(pen, right - (int)(ago / cell), ago, began, ended);
    if (!any) {
        format_duration(text, cell * plot->cells);
        pen_format(&pen, STYLE_FAINT, "-%s ", text);
    }
}

static void draw_title(const struct context *context, const struct chart *chart,
                       const struct plot *plot, struct pen pen)
{
    char text[NAME_SIZE];
    struct value now = {.quality = QUALITY_UNDEFINED};
    const struct model *model = context_model(context);
    struct metric_history series = column_history(chart->column, chart->target);
    series.may_have_ended = true;
    metric_history_fill(model, &series, &now, 1);
    format_heading(text, chart->column, AMOUNTS_RATES, GROUP_PROCESS);
    pen_format(&pen, chart_style(chart->column), "%s ", text);
    format_value(text, chart->column->unit, now);
    bool bad = column_is_bad(chart->column, now);
    pen_format(&pen, bad ? STYLE_WARNING : STYLE_STRONG, "%s%s", text, bad ? "*" : "");
    if (context->settings->options.totals)
        pen_write(&pen, STYLE_FAINT, " last");
    if (chart->name)
        pen_format(&pen, STYLE_PLAIN, "  %s", chart->name);
    if (plot->quality)
        pen_write_right(&pen, STYLE_FAINT, " some inexact");
}

void chart_draw(const struct context *context, const struct chart *chart, struct box box)
{
    struct terminal *terminal = context->terminal;
    struct plot plot;
    int height = box.height - 1 - !chart->shares_axis;
    box.width = MIN(box.width, SCALE_WIDTH + 1 + CELLS_MAX);
    plot.cells = box.width - SCALE_WIDTH - 1;
    /* An odd number of lines has one in the middle, for a label. */
    if (height > 5 && height % 2 == 0) {
        box_take_lines(&box, 1);
        height--;
    }
    plot.values_per_cell = terminal->ascii ? 1 : 2;
    if (plot.cells < 2 || height < 1)
        return;
    fill(&plot, context, chart);
    draw_title(context, chart, &plot, pen_in(terminal, box, 0));
    for (int level = 0; level < height; level++) {
        struct pen pen = pen_in(terminal, box, height - level);
        struct pen scale = pen_take(&pen, SCALE_WIDTH);
        bool labelled =
            level == 0 || level == height - 1 || (height > 4 && 2 * level == height - 1);
        if (labelled)
            draw_scale(scale, chart->column->unit,
                       height > 1 ? plot.top * level / (height - 1) : plot.top);
        pen_write(&pen, STYLE_FAINT,
                  labelled ? pen_glyph(&pen, "┤", "+") : pen_glyph(&pen, "│", "|"));
        draw_level(&plot, pen, chart_style(chart->column), level, height);
    }
    if (!chart->shares_axis)
        draw_time_axis(context, chart, &plot, pen_in(terminal, box, height + 1));
}

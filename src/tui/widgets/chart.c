#include "tui/widgets/chart.h"

#include <math.h>

#include "util/unicode.h"
#include "view/sparkline.h"

enum { DOTS_HIGH = 4, BRAILLE = 0x2800 };

struct plot {
    struct chart_axes axes;
    struct value values[2 * CHART_CELLS_MAX];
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

static void fill(struct plot *plot, const struct context *context, const struct chart *chart)
{
    const struct model *model = context_model(context);
    int length = plot->axes.area.width * plot->axes.values_per_cell;
    struct metric_history series = column_history(chart->column, chart->target);
    metric_history_plot(model, &series, plot->axes.step, plot->values, (size_t)length);

    double most = chart->column->unit == UNIT_PERCENT ? 10 : sparkline_min_scale(chart->column);
    most = fmax(most, chart->least_top);
    plot->quality = 0;
    for (int i = 0; i < length; i++) {
        most = fmax(most, plot->values[i].number);
        plot->quality |= quality_known(plot->values[i].quality) ? plot->values[i].quality : 0;
    }
    /* A steady ratio needs space above it, or it would fill the whole chart. */
    most *= chart->column->unit == UNIT_RATIO ? 1.1 : 1;
    plot->top = chart_axes_top(most, chart->column->unit);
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
    for (int cell = 0; cell < plot->axes.area.width; cell++) {
        int first = dots_of(plot, cell * plot->axes.values_per_cell, level, height);
        uint32_t glyph = (uint32_t) " _.=#"[first];
        if (plot->axes.values_per_cell == 2) {
            uint32_t dots = left[first] | right[dots_of(plot, 2 * cell + 1, level, height)];
            glyph = dots ? BRAILLE + dots : ' ';
        }
        unicode_add(&text, glyph);
    }
    pen_write(&pen, style, text.data);
    buffer_free(&text);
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
    struct plot plot;
    if (!chart_axes_place(&plot.axes, context, chart, box))
        return;
    fill(&plot, context, chart);
    draw_title(context, chart, &plot, plot.axes.title);
    chart_axes_draw(&plot.axes, context, chart, chart->column->unit, plot.top);
    int height = plot.axes.area.height;
    for (int level = 0; level < height; level++)
        draw_level(&plot, pen_in(context->terminal, plot.axes.area, height - 1 - level),
                   chart_style(chart->column), level, height);
}

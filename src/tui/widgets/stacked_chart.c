#include "tui/widgets/stacked_chart.h"

#include <math.h>
#include <string.h>

#include "model/time_stack.h"
#include "util/unicode.h"

enum { EIGHTHS = 8, NO_LAYER = TIME_LAYERS };

static const struct {
    const char *name;
    const char *letter; /* fills the layer where there is no palette of colours */
    enum style style;
} layers[TIME_LAYERS] = {
    [LAYER_CPU] = {"unsplit CPU", "+", STYLE_LAYER_CPU},
    [LAYER_USER] = {"user", "#", STYLE_LAYER_USER},
    [LAYER_SYSTEM] = {"system", "s", STYLE_LAYER_SYSTEM},
    [LAYER_IRQ] = {"irq", "i", STYLE_LAYER_IRQ},
    [LAYER_WAIT] = {"wait", ":", STYLE_LAYER_WAIT},
    [LAYER_THROTTLED] = {"throttled", "x", STYLE_LAYER_THROTTLED},
    [LAYER_IO] = {"I/O", "o", STYLE_LAYER_IO},
};

struct plot {
    struct time_stack stacks[CHART_CELLS_MAX];
    struct time_stack now;
    double top;
    bool known[TIME_LAYERS]; /* at any time that the chart shows */
    bool seen[TIME_LAYERS];  /* it was more than 0 at such a time */
    bool inexact;
};

static bool has_blocks(const struct terminal *terminal)
{
    return terminal->palette && !terminal->ascii;
}

static void fill(struct plot *plot, const struct model *model, const struct chart *chart,
                 const struct chart_axes *axes)
{
    double most = fmax(10, chart->least_top);
    time_stack_plot(model, &chart->target, axes->step, (size_t)axes->values_per_cell, plot->stacks,
                    (size_t)axes->area.width);
    for (int cell = 0; cell < axes->area.width; cell++) {
        most = fmax(most, time_stack_height(&plot->stacks[cell]));
        for (enum time_layer layer = 0; layer < TIME_LAYERS; layer++) {
            struct value value = plot->stacks[cell].percent[layer];
            plot->known[layer] |= quality_known(value.quality);
            plot->seen[layer] |= value.number > 0;
            plot->inexact |= quality_known(value.quality) && value.quality;
        }
    }
    /* A wait is added up when it ends, so a thread that never sleeps can be just above 100%. */
    plot->top = chart_axes_top(most / 1.08, UNIT_PERCENT);

    const struct snapshot *newest = ring_at(&model->ring, 0);
    struct life life = target_life(&chart->target, model);
    struct target_counts sum;
    target_sum(&chart->target, model->run, newest, &sum);
    plot->now = time_stack_of(model->run, sum.counts, newest->duration);
    for (size_t i = 0; i < TIME_LAYERS && !sum.found && life.state != TARGET_ALIVE; i++)
        plot->now.percent[i] = (struct value){.quality = QUALITY_UNDEFINED};
}

/* The layer at a height in percent, or NO_LAYER above the stack. */
static int layer_at(const struct time_stack *stack, double height)
{
    int layer = 0;
    for (; layer < TIME_LAYERS && height >= stack->percent[layer].number; layer++)
        height -= stack->percent[layer].number;
    return layer;
}

/* A cell has only two colours, so of three layers in it the thinnest goes to its neighbours. */
static void draw_block(struct pen *pen, const struct time_stack *stack, double floor, double size)
{
    static const char *const blocks[EIGHTHS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    int eighths[TIME_LAYERS + 1] = {0};
    for (int i = 0; i < EIGHTHS; i++)
        eighths[layer_at(stack, floor + size * (i + 0.5) / EIGHTHS)]++;
    int first = 0;
    for (int layer = 0; layer <= NO_LAYER; layer++)
        first = eighths[layer] > eighths[first] ? layer : first;
    int second = first;
    for (int layer = 0; layer <= NO_LAYER; layer++)
        if (layer != first && eighths[layer] > (second == first ? 0 : eighths[second]))
            second = layer;
    int lower = MIN(first, second);
    int upper = MAX(first, second);
    int filled = 0;
    for (int layer = 0; layer < upper; layer++)
        filled += eighths[layer];
    if (lower == NO_LAYER)
        pen_write(pen, STYLE_PLAIN, " ");
    else
        pen_write(pen,
                  upper == NO_LAYER ? layers[lower].style
                                    : style_of_layers(layers[lower].style, layers[upper].style),
                  blocks[(lower == upper ? EIGHTHS : filled) - 1]);
}

static void draw_cell(struct pen *pen, const struct time_stack *stack, int level, double size)
{
    bool blocks = has_blocks(pen->terminal);
    double least = size / 2 / (blocks ? EIGHTHS : 1);
    /* A low stack is a line, so that it is not taken for a gap. */
    if (level == 0 && time_stack_height(stack) <= least) {
        bool known = quality_known(stack->percent[LAYER_CPU].quality);
        pen_write(pen, STYLE_FAINT, known ? "_" : " ");
    } else if (blocks) {
        draw_block(pen, stack, level * size, size);
    } else {
        int layer = layer_at(stack, (level + 0.5) * size);
        pen_write(pen, layer == NO_LAYER ? STYLE_PLAIN : layers[layer].style,
                  layer == NO_LAYER ? " " : layers[layer].letter);
    }
}

/* Returns the width of the legend. A pen of no width only measures it. */
static int draw_legend(const struct plot *plot, struct pen *pen, bool only_seen)
{
    char unknown[2 * NAME_SIZE] = "";
    int width = 0;
    for (enum time_layer layer = 0; layer < TIME_LAYERS; layer++) {
        char value[FORMAT_SIZE];
        if (!plot->known[layer] && layer != LAYER_CPU && plot->known[LAYER_CPU])
            text_append(unknown, sizeof unknown, "%s%s",
                        *unknown ? ", " : "unknown: ", layers[layer].name);
        if (!plot->seen[layer] && (only_seen || !plot->known[layer] || layer == LAYER_CPU))
            continue;
        format_value(value, UNIT_PERCENT, plot->now.percent[layer]);
        pen_write(pen, layers[layer].style, has_blocks(pen->terminal) ? "■" : layers[layer].letter);
        pen_format(pen, STYLE_PLAIN, " %s ", layers[layer].name);
        pen_format(pen, STYLE_STRONG, "%s  ", value);
        width += (int)(strlen("#    ") + strlen(layers[layer].name) + strlen(value));
    }
    pen_write(pen, STYLE_FAINT, unknown);
    return width + (*unknown ? (int)strlen(unknown) : -2);
}

static void draw_title(const struct plot *plot, const struct chart *chart, struct pen pen)
{
    struct pen measuring = {pen.terminal, pen.y, pen.x, pen.x};
    int for_name = chart->name ? unicode_width(chart->name, pen.terminal->ascii) + 3 : 0;
    draw_legend(plot, &pen, draw_legend(plot, &measuring, false) + for_name > pen_width(&pen));
    pen_take(&pen, 1);
    if (chart->name)
        pen_write_right(&pen, STYLE_PLAIN, chart->name);
    if (plot->inexact)
        pen_write_right(&pen, STYLE_FAINT, chart->name ? "some inexact  " : "some inexact");
}

void stacked_chart_draw(const struct context *context, const struct chart *chart, struct box box)
{
    const struct model *model = context_model(context);
    struct chart_axes axes;
    if (model->ring.length == 0 || !chart_axes_place(&axes, context, chart, box))
        return;
    struct plot plot = {0};
    fill(&plot, model, chart, &axes);
    draw_title(&plot, chart, axes.title);
    chart_axes_draw(&axes, context, chart, UNIT_PERCENT, plot.top);
    int height = axes.area.height;
    for (int level = 0; level < height; level++) {
        struct pen pen = pen_in(context->terminal, axes.area, height - 1 - level);
        for (int cell = 0; cell < axes.area.width; cell++)
            draw_cell(&pen, &plot.stacks[cell], level, plot.top / height);
    }
}

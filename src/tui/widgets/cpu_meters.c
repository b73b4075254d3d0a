#include "tui/widgets/cpu_meters.h"

#include <math.h>

#include "view/sparkline.h"

enum form {
    FORM_BAR,    /* cpu3 ■■■■······  41% IPC 1.23 */
    FORM_FIGURE, /* ▄1.2, in lines that begin with a CPU's number */
    FORM_CELL,   /* ▄, with the range of IPC at the end of the line */
};

enum { BAR_WIDTH_MIN = 24, BAR_GAP = 3, FIGURE_WIDTH = 5, NUMBER_WIDTH = 4, RANGE_WIDTH = 12 };

struct meter_grid {
    enum form form;
    int across;
    int lines;
    int merged; /* CPUs per cell; more than 1 only if a cell for each CPU does not fit */
};

struct cpu_load {
    struct value busy;
    struct value ipc;
    bool bad_ipc;
};

static int divide_up(int a, int b)
{
    return (a + b - 1) / b;
}

/* Powers of two keep cores and sockets together. */
static int power_below(int limit)
{
    int power = 1;
    while (2 * power <= limit)
        power *= 2;
    return power;
}

static struct meter_grid choose_grid(int cpus, int width, bool has_ipc)
{
    int across = power_below((width + BAR_GAP) / (BAR_WIDTH_MIN + 4 * has_ipc + BAR_GAP));
    if (divide_up(cpus, across) <= MAX(LINES / 12, 1)) {
        across = MIN(across, MAX(cpus, width >= 120 ? 4 : 2));
        return (struct meter_grid){FORM_BAR, across, divide_up(cpus, across), 1};
    }
    int most_lines = MAX(LINES / 6, 1);
    across = (width - NUMBER_WIDTH) / FIGURE_WIDTH;
    across -= across % power_below(MAX(across / 3, 1));
    if (across > 0 && divide_up(cpus, across) <= most_lines)
        return (struct meter_grid){FORM_FIGURE, across, divide_up(cpus, across), 1};
    across = power_below(width - NUMBER_WIDTH - has_ipc * RANGE_WIDTH);
    int merged = divide_up(cpus, across * most_lines);
    return (struct meter_grid){FORM_CELL, across, divide_up(cpus, across * merged), merged};
}

static struct cpu_load read_cpu(const struct context *context, const struct snapshot *snapshot,
                                int index)
{
    const struct view *settings = context->settings;
    const struct column *ipc = view_gauge(settings, "ipc");
    const struct row *row = rows_at(&snapshot->cpus, (size_t)index);
    struct cpu_load load = {metric_evaluate(&settings->cpu.metric, row->counts, snapshot->duration),
                            metric_evaluate(&ipc->metric, row->counts, snapshot->duration), false};
    /* The IPC of a mostly idle CPU reflects only its wake-ups, so it is never marked. */
    load.bad_ipc = load.busy.number >= 20 && column_is_bad(ipc, load.ipc);
    return load;
}

static void draw_bar(struct pen pen, const struct row *row, struct cpu_load load, bool has_ipc)
{
    char value[FORMAT_SIZE];
    char text[2 * FORMAT_SIZE] = "    -";
    if (has_ipc) {
        format_value(value, UNIT_RATIO, load.ipc);
        text_format(text, sizeof text, "%5s%s", value, load.bad_ipc ? "*" : " ");
        pen_write_right(&pen, load.bad_ipc ? STYLE_WARNING : STYLE_STRONG, text);
        pen_write_right(&pen, STYLE_FAINT, " IPC");
    }
    text_format(value, sizeof value, "%s%.0f%%", format_mark(load.busy.quality), load.busy.number);
    text_format(text, sizeof text, "%5s", quality_known(load.busy.quality) ? value : "-");
    pen_write_right(&pen, STYLE_PLAIN, text);
    pen_format(&pen, STYLE_FAINT, "%-5s ", row->entity->name);
    pen_repeat(&pen, STYLE_CHART_TIME, pen_glyph(&pen, "■", "|"),
               (int)lround(load.busy.number / 100 * pen_width(&pen)));
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "·", "."), pen_width(&pen));
}

static void draw_level(struct pen *pen, struct cpu_load load)
{
    pen_repeat(pen, STYLE_CHART_TIME, sparkline_glyph(load.busy, 100, 0, 1, pen->terminal->ascii),
               1);
}

static void draw_figure(struct pen pen, struct cpu_load load, bool has_ipc)
{
    struct value value = has_ipc ? load.ipc : load.busy;
    draw_level(&pen, load);
    if (!quality_known(value.quality))
        pen_write(&pen, STYLE_FAINT, " -");
    else
        pen_format(&pen, load.bad_ipc ? STYLE_WARNING : STYLE_PLAIN,
                   has_ipc && value.number < 9.95 ? "%.1f%s" : "%.0f%s", value.number,
                   load.bad_ipc ? "*" : format_mark(value.quality));
}

/* Each cell shows the busiest of its CPUs, or a * if any of them has a bad IPC. */
static void draw_cells(const struct context *context, const struct snapshot *snapshot,
                       struct pen pen, const struct meter_grid *grid, int first)
{
    int end = MIN(first + grid->across * grid->merged, (int)snapshot->cpus.length);
    double least = INFINITY;
    double most = 0;
    for (int cell = first; cell < end; cell += grid->merged) {
        struct cpu_load worst = read_cpu(context, snapshot, cell);
        for (int i = cell; i < MIN(cell + grid->merged, end); i++) {
            struct cpu_load load = read_cpu(context, snapshot, i);
            worst.busy = load.busy.number > worst.busy.number ? load.busy : worst.busy;
            worst.bad_ipc |= load.bad_ipc;
            if (quality_known(load.ipc.quality) && load.busy.number >= 1) {
                least = fmin(least, load.ipc.number);
                most = fmax(most, load.ipc.number);
            }
        }
        if (worst.bad_ipc)
            pen_repeat(&pen, STYLE_WARNING, "*", 1);
        else
            draw_level(&pen, worst);
    }
    if (least <= most)
        pen_format(&pen, STYLE_FAINT, " IPC %.1f-%.1f", least, most);
}

static void draw_line(const struct context *context, const struct snapshot *snapshot,
                      struct pen pen, const struct meter_grid *grid, int first, bool has_ipc)
{
    if (grid->form != FORM_BAR)
        pen_format(&pen, STYLE_FAINT, "%*d ", NUMBER_WIDTH - 1,
                   rows_at(&snapshot->cpus, (size_t)first)->entity->cpu);
    if (grid->form == FORM_CELL) {
        draw_cells(context, snapshot, pen, grid, first);
        return;
    }
    int bar = (pen_width(&pen) + BAR_GAP) / grid->across - BAR_GAP;
    for (int i = first; i < MIN(first + grid->across, (int)snapshot->cpus.length); i++) {
        struct cpu_load load = read_cpu(context, snapshot, i);
        if (grid->form == FORM_FIGURE) {
            draw_figure(pen_take(&pen, FIGURE_WIDTH), load, has_ipc);
            continue;
        }
        draw_bar(pen_take(&pen, bar), rows_at(&snapshot->cpus, (size_t)i), load, has_ipc);
        pen_take(&pen, BAR_GAP);
    }
}

void cpu_meters_draw(const struct context *context, struct box *rest)
{
    const struct run *run = context_run(context);
    const struct snapshot *snapshot = context->result.snapshot;
    bool has_ipc = run->per_cpu && !column_missing_event(view_gauge(context->settings, "ipc"), run);
    int cpus = (int)(snapshot ? snapshot->cpus.length : run->cpus);
    if (cpus == 0)
        return;
    struct meter_grid grid = choose_grid(cpus, rest->width, has_ipc);
    struct box box = box_take_lines(rest, grid.lines);
    for (int line = 0; snapshot && line < grid.lines; line++)
        draw_line(context, snapshot, pen_in(context->terminal, box, line), &grid,
                  line * grid.across * grid.merged, has_ipc);
}

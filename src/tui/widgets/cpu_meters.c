/* A meter for each CPU, in the roomiest form that fits them all. */
#include <math.h>

#include "tui/parts.h"
#include "util/text.h"
#include "view/sparkline.h"

enum form {
    FORM_BAR,    /* cpu3 ■■■■······  41% IPC 1.23 */
    FORM_FIGURE, /* ▄1.2, in lines that begin with a CPU's number */
    FORM_CELL,   /* ▄, with the range of IPC at the end of the line */
};

enum { BAR_LEAST = 24, BAR_GAP = 3, FIGURE_WIDTH = 5, NUMBER_WIDTH = 4, RANGE_WIDTH = 12 };

struct arrangement {
    enum form form;
    int across;
    int lines;
    int merged; /* CPUs in a cell, where even those are too many */
};

struct reading {
    struct value busy;
    struct value ipc;
    bool poor;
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

static struct arrangement plan_for(int cpus, int width, bool has_ipc)
{
    int across = power_below((width + BAR_GAP) / (BAR_LEAST + 4 * has_ipc + BAR_GAP));
    if (divide_up(cpus, across) <= MAX(LINES / 12, 1)) {
        across = MIN(across, MAX(cpus, width >= 120 ? 4 : 2));
        return (struct arrangement){FORM_BAR, across, divide_up(cpus, across), 1};
    }
    int most_lines = MAX(LINES / 6, 1);
    across = (width - NUMBER_WIDTH) / FIGURE_WIDTH;
    across -= across % power_below(MAX(across / 3, 1));
    if (across > 0 && divide_up(cpus, across) <= most_lines)
        return (struct arrangement){FORM_FIGURE, across, divide_up(cpus, across), 1};
    across = power_below(width - NUMBER_WIDTH - has_ipc * RANGE_WIDTH);
    int merged = divide_up(cpus, across * most_lines);
    return (struct arrangement){FORM_CELL, across, divide_up(cpus, across * merged), merged};
}

static struct reading read_cpu(const struct dashboard *dashboard, const struct snapshot *snapshot,
                               int index)
{
    const struct view *view = dashboard->view;
    const struct column *ipc = view_gauge(view, "ipc");
    const struct row *row = rows_at(&snapshot->cpus, (size_t)index);
    struct reading reading = {metric_evaluate(&view->cpu.metric, row->counts, snapshot->duration),
                              metric_evaluate(&ipc->metric, row->counts, snapshot->duration),
                              false};
    /* A CPU that was mostly idle has the IPC of waking up. */
    reading.poor = reading.busy.number >= 20 && column_is_bad(ipc, reading.ipc);
    return reading;
}

static void draw_bar(struct pen pen, const struct row *row, struct reading reading, bool has_ipc)
{
    char value[FORMAT_SIZE];
    char text[2 * FORMAT_SIZE] = "    -";
    if (has_ipc) {
        format_value(value, UNIT_RATIO, reading.ipc);
        text_format(text, sizeof text, "%5s%s", value, reading.poor ? "*" : " ");
        pen_write_right(&pen, reading.poor ? STYLE_WARNING : STYLE_STRONG, text);
        pen_write_right(&pen, STYLE_FAINT, " IPC");
    }
    text_format(value, sizeof value, "%s%.0f%%", format_mark(reading.busy.quality),
                reading.busy.number);
    text_format(text, sizeof text, "%5s", quality_known(reading.busy.quality) ? value : "-");
    pen_write_right(&pen, STYLE_PLAIN, text);
    pen_format(&pen, STYLE_FAINT, "%-5s ", row->entity->name);
    pen_repeat(&pen, STYLE_CHART_TIME, pen_glyph(&pen, "■", "|"),
               (int)lround(reading.busy.number / 100 * pen_room(&pen)));
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "·", "."), pen_room(&pen));
}

static void draw_level(struct pen *pen, struct reading reading)
{
    pen_repeat(pen, STYLE_CHART_TIME,
               sparkline_glyph(reading.busy, 100, 0, 1, pen->terminal->ascii), 1);
}

static void draw_figure(struct pen pen, struct reading reading, bool has_ipc)
{
    struct value value = has_ipc ? reading.ipc : reading.busy;
    draw_level(&pen, reading);
    if (!quality_known(value.quality))
        pen_write(&pen, STYLE_FAINT, " -");
    else
        pen_format(&pen, reading.poor ? STYLE_WARNING : STYLE_PLAIN,
                   has_ipc && value.number < 9.95 ? "%.1f%s" : "%.0f%s", value.number,
                   reading.poor ? "*" : format_mark(value.quality));
}

/* Each cell has the busiest of its CPUs, or the mark of a poor IPC. */
static void draw_cells(const struct dashboard *dashboard, const struct snapshot *snapshot,
                       struct pen pen, const struct arrangement *plan, int first)
{
    int end = MIN(first + plan->across * plan->merged, (int)snapshot->cpus.length);
    double least = INFINITY;
    double most = 0;
    for (int cell = first; cell < end; cell += plan->merged) {
        struct reading worst = read_cpu(dashboard, snapshot, cell);
        for (int i = cell; i < MIN(cell + plan->merged, end); i++) {
            struct reading reading = read_cpu(dashboard, snapshot, i);
            worst.busy = reading.busy.number > worst.busy.number ? reading.busy : worst.busy;
            worst.poor |= reading.poor;
            if (quality_known(reading.ipc.quality) && reading.busy.number >= 1) {
                least = fmin(least, reading.ipc.number);
                most = fmax(most, reading.ipc.number);
            }
        }
        if (worst.poor)
            pen_repeat(&pen, STYLE_WARNING, "*", 1);
        else
            draw_level(&pen, worst);
    }
    if (least <= most)
        pen_format(&pen, STYLE_FAINT, " IPC %.1f-%.1f", least, most);
}

static void draw_line(const struct dashboard *dashboard, const struct snapshot *snapshot,
                      struct pen pen, const struct arrangement *plan, int first, bool has_ipc)
{
    if (plan->form != FORM_BAR)
        pen_format(&pen, STYLE_FAINT, "%*d ", NUMBER_WIDTH - 1,
                   rows_at(&snapshot->cpus, (size_t)first)->entity->cpu);
    if (plan->form == FORM_CELL) {
        draw_cells(dashboard, snapshot, pen, plan, first);
        return;
    }
    int bar = (pen_room(&pen) + BAR_GAP) / plan->across - BAR_GAP;
    for (int i = first; i < MIN(first + plan->across, (int)snapshot->cpus.length); i++) {
        struct reading reading = read_cpu(dashboard, snapshot, i);
        if (plan->form == FORM_FIGURE) {
            draw_figure(pen_take(&pen, FIGURE_WIDTH), reading, has_ipc);
            continue;
        }
        draw_bar(pen_take(&pen, bar), rows_at(&snapshot->cpus, (size_t)i), reading, has_ipc);
        pen_take(&pen, BAR_GAP);
    }
}

void meters_draw(struct dashboard *dashboard, struct box *rest)
{
    const struct run *run = dashboard->live->run;
    const struct snapshot *snapshot = dashboard->result.snapshot;
    bool has_ipc = run->per_cpu && !column_missing_event(view_gauge(dashboard->view, "ipc"), run);
    int cpus = (int)(snapshot ? snapshot->cpus.length : run->cpus);
    if (cpus == 0)
        return;
    struct arrangement plan = plan_for(cpus, rest->width, has_ipc);
    struct box box = box_take_lines(rest, plan.lines);
    for (int line = 0; snapshot && line < plan.lines; line++)
        draw_line(dashboard, snapshot, pen_in(&dashboard->terminal, box, line), &plan,
                  line * plan.across * plan.merged, has_ipc);
}

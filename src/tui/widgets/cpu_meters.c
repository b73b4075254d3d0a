#include "tui/widgets/cpu_meters.h"

#include <math.h>

#include "tui/widgets/cpu_parts.h"
#include "view/sparkline.h"

enum form {
    FORM_BAR,    /* cpu3 ■■ssi·····  41% IPC 1.23 */
    FORM_FIGURE, /* ▄1.2, in lines that begin with a CPU's number */
    FORM_CELL,   /* ▄, with the range of IPC at the end of the line */
};

enum { BAR_WIDTH_MIN = 24, BAR_GAP = 3, FIGURE_WIDTH = 5, NUMBER_WIDTH = 4, RANGE_WIDTH = 12 };

/* The share of a CPU from which a part's letter follows a figure, or replaces a cell. */
enum { NOTABLE_IN_FIGURE = 20, NOTABLE_IN_CELL = 40 };

struct meter_grid {
    enum form form;
    int across;
    int lines;
    int merged; /* CPUs per cell; more than 1 only if a cell for each CPU does not fit */
};

struct meter {
    struct cpu_ticks ticks; /* all 0 in a recording that does not have the machine's load */
    struct value busy;
    struct value ipc;     /* of the work that is counted */
    struct value counted; /* how busy that work kept the CPU */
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

static int count_meters(const struct snapshot *snapshot)
{
    return (int)(snapshot->machine.length ? snapshot->machine.length : snapshot->cpus.length);
}

static struct meter read_cpu(const struct context *context, const struct snapshot *snapshot,
                             int index)
{
    const struct view *settings = context->settings;
    const struct column *ipc = view_gauge(settings, "ipc");
    const struct value unknown = {.quality = QUALITY_UNDEFINED};
    struct meter load = {.busy = unknown, .ipc = unknown, .counted = unknown};
    if (snapshot->machine.length > 0)
        load.ticks = snapshot->machine.cpus[index];
    else
        load.ticks.cpu = rows_at(&snapshot->cpus, (size_t)index)->entity->cpu;
    const struct row *row = rows_find(&snapshot->cpus, entity_cpu_id(load.ticks.cpu));
    if (row) {
        load.counted = metric_evaluate(&settings->cpu.metric, row->counts, snapshot->duration);
        load.ipc = metric_evaluate(&ipc->metric, row->counts, snapshot->duration);
    }
    if (snapshot->machine.length == 0)
        load.busy = load.counted;
    else if (cpu_ticks_total(&load.ticks) > 0)
        load.busy = (struct value){.number = 100 - cpu_ticks_percent(&load.ticks, CPU_IDLE)};
    /* The IPC of a mostly idle CPU reflects only its wake-ups, so it is never marked. */
    load.bad_ipc = load.counted.number >= 20 && column_is_bad(ipc, load.ipc);
    return load;
}

static void draw_bar(struct pen pen, struct meter load, bool has_ipc)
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
    pen_format(&pen, STYLE_FAINT, "cpu%-2u ", load.ticks.cpu);
    if (cpu_ticks_total(&load.ticks) > 0)
        cpu_parts_draw_bar(&pen, &load.ticks);
    else
        cpu_part_draw(&pen, cpu_part_at(0), (int)lround(load.busy.number / 100 * pen_width(&pen)));
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "·", "."), pen_width(&pen));
}

static void draw_level(struct pen *pen, struct meter load)
{
    pen_repeat(pen, cpu_part_notable(&load.ticks, NOTABLE_IN_FIGURE)->style,
               sparkline_glyph(load.busy, 100, 0, 1, pen->terminal->ascii), 1);
}

static void draw_figure(struct pen pen, struct meter load, bool has_ipc)
{
    struct value value = has_ipc ? load.ipc : load.busy;
    draw_level(&pen, load);
    if (!quality_known(value.quality))
        pen_write(&pen, STYLE_FAINT, " -");
    else
        pen_format(&pen, load.bad_ipc ? STYLE_WARNING : STYLE_PLAIN,
                   has_ipc && value.number < 9.95 ? "%.1f%s" : "%.0f%s", value.number,
                   load.bad_ipc ? "*" : format_mark(value.quality));
    const struct cpu_part *part = cpu_part_notable(&load.ticks, NOTABLE_IN_FIGURE);
    cpu_part_draw(&pen, part, part->state != CPU_USER);
}

/* Each cell shows the busiest of its CPUs, or a * if any of them has a bad IPC. */
static void draw_cells(const struct context *context, const struct snapshot *snapshot,
                       struct pen pen, const struct meter_grid *grid, int first)
{
    int end = MIN(first + grid->across * grid->merged, count_meters(snapshot));
    double least = INFINITY;
    double most = 0;
    for (int cell = first; cell < end; cell += grid->merged) {
        struct meter worst = read_cpu(context, snapshot, cell);
        bool bad_ipc = false;
        for (int i = cell; i < MIN(cell + grid->merged, end); i++) {
            struct meter load = read_cpu(context, snapshot, i);
            worst = load.busy.number > worst.busy.number ? load : worst;
            bad_ipc |= load.bad_ipc;
            if (quality_known(load.ipc.quality) && load.counted.number >= 1) {
                least = fmin(least, load.ipc.number);
                most = fmax(most, load.ipc.number);
            }
        }
        const struct cpu_part *part = cpu_part_notable(&worst.ticks, NOTABLE_IN_CELL);
        if (bad_ipc)
            pen_repeat(&pen, STYLE_WARNING, "*", 1);
        else if (part->state != CPU_USER)
            cpu_part_draw(&pen, part, 1);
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
        pen_format(&pen, STYLE_FAINT, "%*u ", NUMBER_WIDTH - 1,
                   read_cpu(context, snapshot, first).ticks.cpu);
    if (grid->form == FORM_CELL) {
        draw_cells(context, snapshot, pen, grid, first);
        return;
    }
    int bar = (pen_width(&pen) + BAR_GAP) / grid->across - BAR_GAP;
    for (int i = first; i < MIN(first + grid->across, count_meters(snapshot)); i++) {
        struct meter load = read_cpu(context, snapshot, i);
        if (grid->form == FORM_FIGURE) {
            draw_figure(pen_take(&pen, FIGURE_WIDTH), load, has_ipc);
            continue;
        }
        draw_bar(pen_take(&pen, bar), load, has_ipc);
        pen_take(&pen, BAR_GAP);
    }
}

void cpu_meters_draw(const struct context *context, struct box *rest)
{
    const struct run *run = context_run(context);
    const struct snapshot *snapshot = context->result.snapshot;
    bool has_ipc = run->per_cpu && !column_missing_event(view_gauge(context->settings, "ipc"), run);
    int cpus = snapshot ? count_meters(snapshot) : (int)run->cpus;
    if (cpus == 0)
        return;
    struct meter_grid grid = choose_grid(cpus, rest->width, has_ipc);
    struct box box = box_take_lines(rest, grid.lines);
    for (int line = 0; snapshot && line < grid.lines; line++)
        draw_line(context, snapshot, pen_in(context->terminal, box, line), &grid,
                  line * grid.across * grid.merged, has_ipc);
    /* The smaller forms show little of the parts, so they get the legend on any screen. */
    if ((LINES < 30 && grid.form == FORM_BAR) || (snapshot && snapshot->machine.length == 0))
        return;
    struct pen legend = pen_take_line(context->terminal, rest);
    if (snapshot)
        cpu_parts_draw_legend(legend, &snapshot->machine);
}

#include "tui/widgets/timeline_bar.h"

#include <string.h>

#include "tui/widgets/chart.h"
#include "view/sparkline.h"

enum { TIME_WIDTH = 9 };

/* The spikes of a machine-wide ratio mean little, so the timeline shows CPU use in its place. */
static const struct column *column_of(const struct context *context)
{
    const struct column *column = view_history_column(context->settings);
    return column->metric.ratio || column_missing_event(column, context_run(context))
               ? &context->settings->cpu
               : column;
}

static int track_width(void)
{
    return MAX(MIN(COLS - LABEL_WIDTH - 2 * TIME_WIDTH, (int)TIMELINE_MAX), 2);
}

void timeline_bar_fill(struct timeline_bar *bar)
{
    const struct context *context = bar->context;
    const struct column *column = column_of(context);
    timeline_fill(&bar->cells, &context->time.live->ring, &column->metric, (size_t)track_width(),
                  column->unit == UNIT_PERCENT ? 20 : 100);
}

static void on_click(void *self, struct click click)
{
    struct timeline_bar *bar = self;
    if ((size_t)click.x < bar->cells.length)
        time_cursor_go(&bar->context->time, bar->cells.spans[click.x].peak);
}

static void draw_track(struct timeline_bar *bar, struct pen pen)
{
    const struct context *context = bar->context;
    const struct timeline *timeline = &bar->cells;
    const struct column *column = column_of(context);
    /* Nothing is drawn just above, so these bars can have the whole height. */
    double top = MAX(timeline->top, sparkline_min_scale(column)) * 5 / 7;
    size_t here = time_cursor_in_past(&context->time)
                      ? timeline_find(timeline, context->time.shown.number)
                      : SIZE_MAX;

    click_map_add(context->clicks,
                  (struct click_area){{pen.y, pen.x, 1, pen_width(&pen)}, on_click, bar, 0});
    for (size_t i = 0; i < timeline->length; i++) {
        const struct span *span = &timeline->spans[i];
        if (i == here)
            pen_repeat(&pen, STYLE_SORTED, pen_glyph(&pen, "◆", "O"), 1);
        else
            pen_repeat(&pen, span->spike ? STYLE_WARNING : chart_style(column),
                       sparkline_glyph(span->value, top, 0, 1, pen.terminal->ascii), 1);
    }
}

void timeline_bar_draw(struct timeline_bar *bar, struct pen pen)
{
    const struct context *context = bar->context;
    const struct ring *ring = &context->time.live->ring;
    char text[FORMAT_SIZE + 1];
    timeline_bar_fill(bar);
    if (bar->cells.length == 0)
        return;
    char heading[NAME_SIZE];
    format_heading(heading, column_of(context), AMOUNTS_RATES, GROUP_PROCESS);
    pen_label(&pen, heading);
    format_duration(text + 1, ring_span(ring));
    text[0] = '-';
    if (context->time.window)
        clock_format_local(text, ring_at(ring, ring->length - 1)->time);
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "·", "."),
               track_width() - (int)bar->cells.length + TIME_WIDTH - 2 - (int)strlen(text));
    pen_format(&pen, STYLE_FAINT, pen.x > LABEL_WIDTH ? " %s " : "%s ", text);
    draw_track(bar, pen_take(&pen, (int)bar->cells.length));

    int from = pen.x;
    if (context->time.window) {
        clock_format_local(text, ring_at(ring, 0)->time);
        pen_format(&pen, STYLE_FAINT, " %s", text);
        return;
    }
    if (!time_cursor_in_past(&context->time)) {
        pen_write(&pen, STYLE_ACCENT,
                  context->ending[0] ? " end"
                  : context->silence ? " silent"
                                     : " live");
        return;
    }
    format_duration(text, ring_offset(ring, ring_age(ring, context->time.shown.number)));
    pen_format(&pen, STYLE_WARNING,
               context->time.shown.number == ring->newest ? " %snow" : " %s-%s",
               pen_glyph(&pen, "◆", "O"), text);
    click_map_add(context->clicks, (struct click_area){pen_span(&pen, from), .argument = 'L'});
}

static int64_t time_of_cell(struct period extent, int cell)
{
    return extent.start + (extent.end - extent.start) / (track_width() - 1) * cell;
}

static void on_file_click(void *self, struct click click)
{
    struct time_cursor *cursor = self;
    time_cursor_go_to_time(cursor, time_of_cell(cursor->window->extent, click.x));
}

void timeline_bar_draw_file(struct timeline_bar *bar, struct pen pen)
{
    const struct context *context = bar->context;
    const struct ring *ring = &context->time.live->ring;
    const struct snapshot *shown = ring_at(&context_model(context)->ring, 0);
    struct period extent = context->time.window->extent;
    char text[FORMAT_SIZE];
    if (!shown)
        return;
    format_duration(text, extent.end - extent.start);
    pen_label(&pen, text);
    format_date(text, extent.start, extent.end);
    pen_format(&pen, STYLE_FAINT, "%*s ", TIME_WIDTH - 1, text);
    struct box track = {pen.y, pen.x, 1, track_width()};
    click_map_add(context->clicks,
                  (struct click_area){track, on_file_click, &bar->context->time, 0});
    for (int cell = 0, passed = 0; cell < track_width(); cell++) {
        bool last = cell + 1 == track_width();
        if (!passed && (passed = last || shown->time < time_of_cell(extent, cell + 1)))
            pen_repeat(&pen, STYLE_SORTED, pen_glyph(&pen, "◆", "O"), 1);
        else if (time_of_cell(extent, cell + 1) > ring_at(ring, ring->length - 1)->time &&
                 time_of_cell(extent, cell) <= ring_at(ring, 0)->time)
            pen_repeat(&pen, STYLE_ACCENT, pen_glyph(&pen, "━", "="), 1);
        else
            pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "─", "-"), 1);
    }
    clock_format_local(text, extent.end);
    pen_format(&pen, STYLE_FAINT, " %s", text);
}

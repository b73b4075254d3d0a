#include "tui/widgets/timeline_bar.h"

#include <math.h>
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

static double least_spike(const struct column *column)
{
    return column->unit == UNIT_PERCENT ? 20 : 100;
}

static void fill(struct timeline_bar *bar)
{
    const struct context *context = bar->context;
    const struct column *column = column_of(context);
    /* A spike is judged against the whole recording. */
    double least = time_cursor_has_more(&context->time) ? INFINITY : least_spike(column);
    timeline_fill(&bar->cells, &context->time.live->ring, &column->metric, (size_t)track_width(),
                  least);
}

/* Of the whole recording, only the peaks of single events are known. */
static const struct column *fill_whole(struct timeline_bar *bar)
{
    const struct column *column = column_of(bar->context);
    if (event_mask_count(column->metric.events) != 1)
        column = &bar->context->settings->cpu;
    recording_timeline_fill(&bar->whole, &bar->whole_cells, &column->metric, least_spike(column));
    return column;
}

static void draw_cell(struct pen *pen, const struct span *span, const struct timeline *timeline,
                      const struct column *column)
{
    /* Nothing is drawn just above, so these bars can have the whole height. */
    double top = MAX(timeline->top, sparkline_min_scale(column)) * 5 / 7;
    if (span->gap)
        pen_repeat(pen, STYLE_WARNING, pen_glyph(pen, "×", "x"), 1);
    else
        pen_repeat(pen, span->spike ? STYLE_WARNING : chart_style(column),
                   sparkline_glyph(span->value, top, 0, 1, pen->terminal->ascii), 1);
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
    size_t here = time_cursor_in_past(&context->time)
                      ? timeline_find(timeline, context->time.shown.number)
                      : SIZE_MAX;

    click_map_add(context->clicks,
                  (struct click_area){{pen.y, pen.x, 1, pen_width(&pen)}, on_click, bar, 0});
    for (size_t i = 0; i < timeline->length; i++) {
        if (i == here)
            pen_repeat(&pen, STYLE_SORTED, pen_glyph(&pen, "◆", "O"), 1);
        else
            draw_cell(&pen, &timeline->spans[i], timeline, column_of(context));
    }
}

void timeline_bar_draw(struct timeline_bar *bar, struct pen pen)
{
    const struct context *context = bar->context;
    const struct ring *ring = &context->time.live->ring;
    char text[FORMAT_SIZE + 1];
    fill(bar);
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
                  context->silence     ? " silent"
                  : context->ending[0] ? " end"
                                       : " live");
        return;
    }
    format_duration(text, ring_offset(ring, ring_age(ring, context->time.shown.number)));
    pen_format(&pen, STYLE_WARNING,
               context->time.shown.number == ring->newest ? " %snow" : " %s-%s",
               pen_glyph(&pen, "◆", "O"), text);
    click_map_add(context->clicks, (struct click_area){pen_span(&pen, from), .argument = 'L'});
}

/* The highest of the spans that a cell of the screen stands for. */
static const struct span *span_of_cell(const struct timeline *timeline, int cell)
{
    size_t width = (size_t)track_width();
    const struct span *highest = &timeline->spans[(size_t)cell * timeline->length / width];
    for (const struct span *span = highest;
         span < timeline->spans + ((size_t)cell + 1) * timeline->length / width; span++)
        if (span->value.number > highest->value.number || !quality_known(highest->value.quality))
            highest = span;
    return highest;
}

static void on_whole_click(void *self, struct click click)
{
    struct timeline_bar *bar = self;
    if (click.x < track_width())
        time_cursor_go_to_time(&bar->context->time,
                               (int64_t)span_of_cell(&bar->whole_cells, click.x)->peak);
}

void timeline_bar_draw_whole(struct timeline_bar *bar, struct pen pen)
{
    const struct context *context = bar->context;
    const struct snapshot *shown = ring_at(&context_model(context)->ring, 0);
    const struct column *column = fill_whole(bar);
    const struct timeline *timeline = &bar->whole_cells;
    struct period period = bar->whole.period;
    char text[FORMAT_SIZE];
    if (!shown || timeline->length == 0)
        return;
    format_duration(text, period.end - period.start);
    pen_label(&pen, text);
    format_date(text, period.start, period.end);
    pen_format(&pen, STYLE_FAINT, "%*s ", TIME_WIDTH - 1, text);
    struct box track = {pen.y, pen.x, 1, track_width()};
    click_map_add(context->clicks, (struct click_area){track, on_whole_click, bar, 0});
    size_t here = timeline_find(timeline, (uint64_t)shown->time);
    size_t here_cell = ((here + 1) * (size_t)track.width - 1) / timeline->length;
    for (int cell = 0; cell < track.width; cell++) {
        if ((size_t)cell == here_cell)
            pen_repeat(&pen, STYLE_SORTED, pen_glyph(&pen, "◆", "O"), 1);
        else
            draw_cell(&pen, span_of_cell(timeline, cell), timeline, column);
    }
    clock_format_local(text, period.end);
    pen_format(&pen, STYLE_FAINT, " %s", bar->whole.is_complete ? text : "reading");
}

bool timeline_bar_is_reading(const struct timeline_bar *bar)
{
    return time_cursor_has_more(&bar->context->time) && !bar->whole.is_complete;
}

void timeline_bar_read(struct timeline_bar *bar, int64_t budget)
{
    const struct time_cursor *time = &bar->context->time;
    if (time_cursor_has_more(time))
        recording_timeline_read(&bar->whole, time->window->reader, time->window->extent, budget);
}

bool timeline_bar_has_spikes(const struct timeline_bar *bar)
{
    bool of_whole = time_cursor_has_more(&bar->context->time);
    return timeline_next_spike(of_whole ? &bar->whole_cells : &bar->cells, 0, true) != 0;
}

bool timeline_bar_go_to_spike(struct timeline_bar *bar, bool later)
{
    struct time_cursor *time = &bar->context->time;
    const struct ring *shown = &time_cursor_model(time)->ring;
    uint64_t peak;
    if (!time_cursor_has_more(time)) {
        fill(bar);
        if ((peak = timeline_next_spike(&bar->cells, shown->newest, later)))
            time_cursor_go(time, peak);
    } else {
        timeline_bar_read(bar, SECOND);
        fill_whole(bar);
        uint64_t now = shown->length > 0 ? (uint64_t)ring_at(shown, 0)->time : 0;
        if ((peak = timeline_next_spike(&bar->whole_cells, now, later)))
            time_cursor_go_to_time(time, (int64_t)peak);
    }
    return peak != 0;
}

/* The timeline: the whole history on one line, with its spikes and the moment that is shown. */
#include <string.h>

#include "tui/parts.h"
#include "view/sparkline.h"

enum { TIME_WIDTH = 9 };

/* A ratio of the machine's totals has no spikes that mean much. */
static const struct column *column_of(const struct dashboard *dashboard)
{
    const struct column *column = view_history_column(dashboard->view);
    return column->metric.ratio || column_missing_event(column, dashboard->live->run)
               ? &dashboard->view->cpu
               : column;
}

static int track_width(void)
{
    return MAX(MIN(COLS - LABEL_WIDTH - 2 * TIME_WIDTH, (int)TIMELINE_MAX), 2);
}

void scrubber_refresh(struct dashboard *dashboard)
{
    const struct column *column = column_of(dashboard);
    timeline_fill(&dashboard->timeline, &dashboard->live->ring, &column->metric,
                  (size_t)track_width(), column->unit == UNIT_PERCENT ? 20 : 100);
}

static void on_click(struct dashboard *dashboard, struct click click)
{
    if ((size_t)click.x < dashboard->timeline.length)
        travel_to(dashboard, dashboard->timeline.spans[click.x].peak);
}

static void draw_track(struct dashboard *dashboard, struct pen pen)
{
    const struct timeline *timeline = &dashboard->timeline;
    const struct column *column = column_of(dashboard);
    /* Nothing is drawn just above, so these bars can have the whole height. */
    double top = MAX(timeline->top, sparkline_least_top(column)) * 5 / 7;
    size_t here =
        shows_past(dashboard) ? timeline_find(timeline, dashboard->moment.number) : SIZE_MAX;

    mouse_offer(dashboard, (struct box){pen.y, pen.x, 1, pen_room(&pen)}, on_click, 0);
    for (size_t i = 0; i < timeline->length; i++) {
        const struct span *span = &timeline->spans[i];
        if (i == here)
            pen_repeat(&pen, STYLE_SORTED, pen_glyph(&pen, "◆", "O"), 1);
        else
            pen_repeat(&pen, span->spike ? STYLE_WARNING : chart_style(column),
                       sparkline_glyph(span->value, top, 0, 1, pen.terminal->ascii), 1);
    }
}

void scrubber_draw(struct dashboard *dashboard, struct pen pen)
{
    const struct ring *ring = &dashboard->live->ring;
    char text[FORMAT_SIZE + 1];
    scrubber_refresh(dashboard);
    if (dashboard->timeline.length == 0)
        return;
    struct pen label = pen_take(&pen, LABEL_WIDTH);
    char heading[NAME_SIZE];
    format_heading(heading, column_of(dashboard), AMOUNTS_RATES, GROUP_PROCESS);
    pen_write(&label, STYLE_FAINT, heading);
    format_span(text + 1, ring_span(ring));
    text[0] = '-';
    if (replays_file(dashboard))
        clock_format_local(text, ring_at(ring, ring->length - 1)->time);
    pen_repeat(&pen, STYLE_FAINT, pen_glyph(&pen, "·", "."),
               track_width() - (int)dashboard->timeline.length + TIME_WIDTH - 2 -
                   (int)strlen(text));
    pen_format(&pen, STYLE_FAINT, pen.x > LABEL_WIDTH ? " %s " : "%s ", text);
    draw_track(dashboard, pen_take(&pen, (int)dashboard->timeline.length));

    int from = pen.x;
    if (replays_file(dashboard)) {
        clock_format_local(text, ring_at(ring, 0)->time);
        pen_format(&pen, STYLE_FAINT, " %s", text);
        return;
    }
    if (!shows_past(dashboard)) {
        pen_write(&pen, STYLE_ACCENT,
                  dashboard->ending[0] ? " end"
                  : dashboard->silence ? " silent"
                                       : " live");
        return;
    }
    format_span(text, ring_offset(ring, ring_age(ring, dashboard->moment.number)));
    pen_format(&pen, STYLE_WARNING, dashboard->moment.number == ring->newest ? " %snow" : " %s-%s",
               pen_glyph(&pen, "◆", "O"), text);
    mouse_offer_key(dashboard, &pen, from, 'L');
}

static int64_t time_of_cell(struct period extent, int cell)
{
    return extent.start + (extent.end - extent.start) / (track_width() - 1) * cell;
}

static void on_file_click(struct dashboard *dashboard, struct click click)
{
    travel_to_time(dashboard, time_of_cell(dashboard->player.window->extent, click.x));
}

void scrubber_draw_file(struct dashboard *dashboard, struct pen pen)
{
    const struct ring *ring = &dashboard->live->ring;
    const struct snapshot *shown = ring_at(&shown_model(dashboard)->ring, 0);
    struct period extent = dashboard->player.window->extent;
    char text[FORMAT_SIZE];
    if (!shown)
        return;
    struct pen label = pen_take(&pen, LABEL_WIDTH);
    format_span(text, extent.end - extent.start);
    pen_write(&label, STYLE_FAINT, text);
    format_date(text, extent.start, extent.end);
    pen_format(&pen, STYLE_FAINT, "%*s ", TIME_WIDTH - 1, text);
    mouse_offer(dashboard, (struct box){pen.y, pen.x, 1, track_width()}, on_file_click, 0);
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

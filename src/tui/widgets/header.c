#include "tui/widgets/header.h"

#include <string.h>

#include "data/time_parts.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/cpu_meters.h"
#include "util/unicode.h"
#include "view/sparkline.h"

enum { GAUGES = 4, GAP = 3, VALUE_WIDTH = 7, CHART_HEIGHT = 3 };

static void draw_chart(const struct context *context, const struct column *column, struct pen pen,
                       int height, struct sparkline *line)
{
    bool is_cpu = event_mask_equal(column->metric.events, event_mask_of(EVENT_TASK_CLOCK));
    const struct model *model = context_model(context);
    sparkline_fill(line, model, column_history(column, (struct target){0}),
                   (size_t)MAX(pen_width(&pen), 0),
                   is_cpu ? 100.0 * model->run->cpus : sparkline_min_scale(column));
    /* A faint track shows where the chart will grow to. */
    struct pen track = pen;
    size_t blank = line->width - line->known;
    track.y += height - 1;
    pen_repeat(&track, STYLE_FAINT, pen_glyph(&pen, "·", "."), (int)blank);
    for (int level = 0; level < height; level++) {
        char text[SPARKLINE_TEXT_SIZE];
        struct pen row = {pen.terminal, pen.y + height - 1 - level, track.x, pen.end};
        sparkline_text(text, line, level, height, pen.terminal->ascii);
        pen_write(&row, chart_style(column), text + blank);
    }
}

static void draw_gauge(const struct context *context, const struct column *column, struct pen pen,
                       bool tall)
{
    char label[NAME_SIZE];
    char value[FORMAT_SIZE] = "-";
    struct sparkline line;
    struct line total = line_of_total(&context->result);
    format_heading(label, column, context_amounts(context), GROUP_PROCESS);
    if (context->result.snapshot)
        format_cell(value, column, &total, context->result.snapshot, context_amounts(context));
    if (!tall) {
        pen_format(&pen, STYLE_PLAIN, "%-*s", LABEL_WIDTH - 1, label);
        pen_format(&pen, STYLE_STRONG, "%*s ", VALUE_WIDTH, value);
        draw_chart(context, column, pen, 1, &line);
        return;
    }
    draw_chart(context, column, (struct pen){pen.terminal, pen.y + 1, pen.x, pen.end}, CHART_HEIGHT,
               &line);
    pen_format(&pen, STYLE_PLAIN, "%s ", label);
    pen_write(&pen, STYLE_STRONG, value);
    char scale[2 * FORMAT_SIZE];
    format_value(value, column->unit, (struct value){.number = line.top});
    text_format(scale, sizeof scale, " 0 to %s%s", value,
                column->unit == UNIT_EVENTS && context->settings->options.totals ? "/s" : "");
    pen_write_right(&pen, STYLE_FAINT, scale);
}

static void draw_gauges(const struct context *context, struct box *rest)
{
    bool tall = LINES >= 34 && COLS >= 120;
    int across = tall ? GAUGES : MIN(MAX(COLS / 28, 1), 2);
    int wanted = tall || (LINES >= 20 && across == 2) ? GAUGES : across;
    int width = (COLS - GAP * (across - 1)) / across;
    int drawn = 0;
    int top = rest->y + tall;
    for (size_t i = 0; view_gauge_name(i) && drawn < wanted; i++) {
        const struct column *gauge = view_gauge(context->settings, view_gauge_name(i));
        if (!view_is_counting(context->settings, gauge, context_run(context)))
            continue;
        struct pen pen = pen_at(context->terminal, top + drawn / across);
        pen_take(&pen, (width + GAP) * (drawn % across));
        draw_gauge(context, gauge, pen_take(&pen, width), tall);
        drawn++;
    }
    box_take_lines(rest, tall ? CHART_HEIGHT + 3 : (drawn + across - 1) / across);
}

/* Rebound events come first, as they change what a column means. Then come cache misses. */
static int event_rank(const struct run_event *event)
{
    if (event->bound_to[0])
        return 0;
    return event->cache[0] && strstr(event->name, "miss") ? 1 : 2;
}

static void on_screen(void *settings, struct click click)
{
    view_show_screen(settings, (size_t)click.argument);
}

/* Names all screens at the right of the line if they fit, or else only the current screen. */
static void draw_screens(const struct context *context, struct pen *pen)
{
    enum { FOR_EVENTS = 60 };
    const struct view *settings = context->settings;
    int width = 0;
    for (size_t i = 0; i < settings->screen_count; i++)
        width += (int)strlen(settings->screens[i].name) + 2;
    bool all = width + FOR_EVENTS <= pen_width(pen);
    for (size_t i = settings->screen_count; i-- > 0;) {
        char text[NAME_SIZE + 2];
        int end = pen->end;
        text_format(text, sizeof text, " %s ", settings->screens[i].name);
        if (!all && i != settings->screen)
            continue;
        if (!pen_write_right(pen, i == settings->screen ? STYLE_BADGE : STYLE_FAINT, text))
            continue;
        struct box box = {pen->y, pen->end, 1, end - pen->end};
        int next = (int)(all ? i : (i + 1) % settings->screen_count);
        click_map_add(context->clicks,
                      (struct click_area){box, on_screen, context->settings, next});
    }
}

static void draw_events(const struct context *context, struct pen pen)
{
    enum { RANKS = 3, MORE_WIDTH = 4 };
    const struct run *run = context_run(context);
    struct event_mask counted = view_detail(context->settings).events;
    int hidden = 0;
    draw_screens(context, &pen);
    pen.end--;
    if (run->polling[0])
        pen_write_right(&pen, STYLE_WARNING, " polling /proc");
    pen_format(&pen, STYLE_PLAIN, "%-*s", LABEL_WIDTH - 1, "EVENTS");
    for (int rank = 0; rank < RANKS; rank++) {
        for (size_t i = EVENT_TASK_CLOCK + 1; i < run->event_count; i++) {
            char text[2 * NAME_SIZE];
            format_event(text, sizeof text, &run->events[i]);
            if (run->events[i].quality || !event_mask_has(counted, i) ||
                run_event_is_time_part(&run->events[i]) || event_rank(&run->events[i]) != rank)
                continue;
            if (hidden || (int)strlen(text) + MORE_WIDTH > pen_width(&pen))
                hidden++;
            else
                pen_format(&pen, rank == 0 ? STYLE_ACCENT : STYLE_FAINT, " %s", text);
        }
    }
    if (hidden)
        pen_format(&pen, STYLE_FAINT, " +%d", hidden);
}

/* A fix and its risk are no use if they are cut off, so each gets a new line if it needs one. */
static void draw_notice(const struct context *context, const struct notice *notice,
                        struct box *rest)
{
    const char *const parts[] = {notice->fix, notice->risk};
    struct pen pen = pen_take_line(context->terminal, rest);
    pen_write(&pen, STYLE_WARNING, notice->text);
    for (size_t i = 0; i < COUNT_OF(parts) && *parts[i]; i++) {
        if (unicode_width(parts[i], pen.terminal->ascii) < pen_width(&pen))
            pen_write(&pen, STYLE_PLAIN, " ");
        else
            pen = pen_take_line(context->terminal, rest);
        pen_write(&pen, STYLE_PLAIN, parts[i]);
    }
}

/* A screen keeps the parts of time that are unknown, so each reason gets a line. */
static void draw_unknown_parts(const struct context *context, struct box *rest, int limit)
{
    const struct columns *columns = view_columns(context->settings);
    const char *previous = "";
    for (size_t i = 0; i < columns->length && rest->y + 2 < limit; i++) {
        const struct column *column = &columns->items[i];
        const struct run_event *missing = column_missing_event(column, context_run(context));
        if (!missing || !run_event_is_time_part(missing) || strcmp(missing->reason, previous) == 0)
            continue;
        struct pen pen = pen_take_line(context->terminal, rest);
        pen_format(&pen, STYLE_WARNING, "No %s:", column->heading);
        pen_format(&pen, STYLE_PLAIN, " %s.", missing->reason);
        previous = missing->reason;
    }
}

void header_draw(const struct context *context, struct box *rest)
{
    const struct run *run = context_run(context);
    if (LINES >= 10)
        draw_gauges(context, rest);
    int top = rest->y;
    if (LINES >= 20)
        cpu_meters_draw(context, rest);
    int limit = LINES / 2 + rest->y - top;
    if (LINES >= 16)
        draw_events(context, pen_take_line(context->terminal, rest));
    const struct screen *screen = &context->settings->screens[context->settings->screen];
    if (screen->uncountable[0] && rest->y + 2 < limit) {
        struct pen pen = pen_take_line(context->terminal, rest);
        if (screen->fallback_help)
            pen_write(&pen, STYLE_WARNING, screen->fallback_help);
        else
            pen_format(&pen, STYLE_WARNING, "Not counted here: %s.", screen->uncountable);
        if (screen->reason[0] && unicode_width(screen->reason, true) + 10 <= pen_width(&pen))
            pen_format(&pen, STYLE_FAINT, " Reason: %s.", screen->reason);
    }
    draw_unknown_parts(context, rest, limit);
    const struct snapshot *newest = ring_at(&context->time.live->ring, 0);
    for (enum warning warning = 0; newest && warning < WARNINGS && rest->y + 2 < limit; warning++)
        if (newest->warnings & 1U << warning)
            draw_notice(context, &run->warnings[warning], rest);
    for (size_t i = 0; i < run->notice_count && rest->y + 2 < limit; i++)
        draw_notice(context, &run->notices[i], rest);
}

#include "tui/widgets/title_bar.h"

#include <string.h>

static void draw_cost(struct pen *pen, const struct snapshot *snapshot)
{
    char cpu[FORMAT_SIZE];
    char memory[FORMAT_SIZE] = "-";
    char text[3 * FORMAT_SIZE];
    double percent = 100 * (double)snapshot->cost.cpu_time / (double)MAX(snapshot->duration, 1);
    text_format(cpu, sizeof cpu, percent < 9.995 ? "%.2f" : "%.0f", percent);
    if (snapshot->cost.rss != MEMORY_UNKNOWN)
        format_bytes(memory, (double)snapshot->cost.rss);
    text_format(text, sizeof text, " cost %s%% %s  ", cpu, memory);
    pen_write_right(pen, STYLE_FAINT, text);
}

/* Says at the right why the screen does not show the present, or else shows pmctop's own cost. */
static void draw_state(const struct context *context, struct pen *pen,
                       const struct snapshot *snapshot)
{
    char text[2 * FORMAT_SIZE];
    char age[FORMAT_SIZE];
    if (context->time.window) {
        time_cursor_describe(&context->time, text, sizeof text);
        pen_write_right(pen, context->time.playing ? STYLE_ACCENT : STYLE_WARNING, text);
    } else if (context->silence) {
        format_duration(age, MAX(context->silence / SECOND, 1) * SECOND);
        text_format(text, sizeof text, " %s, %s old ", context->ending[0] ? "LINK DOWN" : "SILENT",
                    age);
        pen_write_right(pen, STYLE_WARNING, text);
    } else if (time_cursor_in_past(&context->time)) {
        pen_write_right(pen, STYLE_WARNING, context->time.shown.paused ? " PAUSED " : " REWOUND ");
    } else if (snapshot && pen_width(pen) > 55) {
        draw_cost(pen, snapshot);
    }
}

void title_bar_draw(const struct context *context, struct box *rest)
{
    static const char no_bpf[] = " (no bpf)";
    struct pen pen = pen_in(context->terminal, box_take_lines(rest, LINES >= 6), 0);
    const struct model *model = context_model(context);
    const struct snapshot *snapshot = ring_at(&model->ring, 0);
    char text[CLOCK_TEXT_SIZE];
    pen_write(&pen, STYLE_BADGE, " pmctop ");
    if (snapshot && pen_width(&pen) > 40) {
        bool dated = context->time.window && pen_width(&pen) > 70;
        (dated ? clock_format_date : clock_format_local)(text, snapshot->time);
        pen_write_right(&pen, STYLE_PLAIN, text);
    }
    draw_state(context, &pen, snapshot);

    pen_write(&pen, STYLE_PLAIN, " ");
    int for_host = pen_width(&pen) - (int)strlen(" | perf | user+kernel | every 1s") -
                   (model->run->fallback[0] ? (int)strlen(no_bpf) : 0);
    if (for_host >= 4) {
        struct pen host = pen;
        host.end = pen.x + for_host;
        pen_write(&host, STYLE_STRONG, model->run->host);
        pen.x = host.x;
        pen_separate(&pen);
    }
    pen_write(&pen, STYLE_ACCENT,
              snapshot && snapshot->engine ? snapshot->engine : model->run->engine);
    pen_write(&pen, STYLE_FAINT, model->run->fallback[0] ? no_bpf : "");
    pen_separate(&pen);
    pen_write(&pen, STYLE_PLAIN, run_levels(model->run));
    pen_separate(&pen);
    clock_format_duration(text,
                          context->recorded ? context->recorded->interval : context->interval);
    pen_format(&pen, STYLE_PLAIN, "every %s", text);
}

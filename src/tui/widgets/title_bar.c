#include "tui/widgets/title_bar.h"

#include <string.h>

#include "util/unicode.h"

enum { SCOPE_SIZE = 2 * FACT_SIZE, SEPARATOR_WIDTH = 3, HOST_WIDTH_MIN = 4, COST_WIDTH = 20 };

static void draw_cost(struct pen *pen, const struct cost_meter *cost,
                      const struct snapshot *snapshot)
{
    char cpu[FORMAT_SIZE] = "-";
    char memory[FORMAT_SIZE] = "-";
    char text[3 * FORMAT_SIZE];
    double percent = 100 * cost->cpu_time / MAX(cost->duration, 1);
    if (cost->duration > 0)
        text_format(cpu, sizeof cpu, percent < 9.995 ? "%.2f%%" : "%.0f%%", percent);
    if (snapshot->cost.rss != MEMORY_UNKNOWN)
        format_bytes(memory, (double)snapshot->cost.rss);
    text_format(text, sizeof text, " cost %5s %s  ", cpu, memory);
    pen_write_right(pen, STYLE_FAINT, text);
}

/* Says at the right why the screen does not show the present, or else shows pmctop's own cost. */
static void draw_state(const struct context *context, struct pen *pen,
                       const struct snapshot *snapshot, int for_title)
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
    } else if (snapshot && pen_width(pen) > 55 && pen_width(pen) >= for_title + COST_WIDTH) {
        draw_cost(pen, &context->cost, snapshot);
    }
}

/* Writes what is counted, in the words of the options. Returns false if that is everything. */
static bool describe_scope(char text[SCOPE_SIZE], const struct context *context)
{
    const char *scope = context->facts ? machine_info_fact(context->facts, "scope") : "";
    const char *command = context->facts ? machine_info_fact(context->facts, "command") : "";
    if (*command && strncmp(scope, SCOPE_OF_COMMAND, strlen(SCOPE_OF_COMMAND)) == 0)
        text_format(text, SCOPE_SIZE, "command %s%s", command, scope + strlen(SCOPE_OF_COMMAND));
    else
        text_copy(text, SCOPE_SIZE, scope);
    return *scope && strcmp(scope, SCOPE_OF_ALL) != 0;
}

/* The texts at the left of the title. The host and the scope are untrusted. */
struct title {
    const char *host;
    char scope[SCOPE_SIZE];
    bool narrowed;
    const char *engine;
    const char *no_bpf;
    const char *levels;
    char interval[CLOCK_TEXT_SIZE];
};

/* The cells that an item takes, with its separator. */
static int width_of(const struct pen *pen, const char *item)
{
    return *item ? unicode_width(item, pen->terminal->ascii) + SEPARATOR_WIDTH : 0;
}

static int fixed_width(const struct pen *pen, const struct title *title)
{
    return (int)(strlen(title->engine) + strlen(title->no_bpf) + strlen("every ")) +
           width_of(pen, title->levels) + width_of(pen, title->interval);
}

/* `width` includes the separator. */
static void draw_item(struct pen *pen, int width, enum style style, const char *text, bool ends)
{
    if (width < width_of(pen, text) ? width < HOST_WIDTH_MIN + SEPARATOR_WIDTH : !*text)
        return;
    struct pen item = *pen;
    item.end = MIN(pen->x + width - SEPARATOR_WIDTH, pen->end);
    (ends ? pen_write_ends : pen_write)(&item, style, text);
    pen->x = item.x;
    pen_separate(pen);
}

/*
 * A scope that leaves work out changes what every number means. So if room is short, that scope
 * takes it from the usual levels, then from the cost, and then from a long host name. The usual
 * scope takes none.
 */
static void draw_title(struct pen pen, struct title *title, bool usual_levels)
{
    enum { FOR_HOST = 12 + SEPARATOR_WIDTH };
    int host = width_of(&pen, title->host);
    int scope = width_of(&pen, title->scope);
    bool fits = host + scope + fixed_width(&pen, title) <= pen_width(&pen);
    if (!fits && title->narrowed && usual_levels)
        title->levels = "";
    int room = pen_width(&pen) - fixed_width(&pen, title);
    if (!fits)
        scope = title->narrowed ? MIN(scope, room - MIN(host, MIN(room / 3, FOR_HOST))) : 0;
    draw_item(&pen, room - scope, STYLE_STRONG, title->host, false);
    draw_item(&pen, scope, title->narrowed ? STYLE_STRONG : STYLE_PLAIN, title->scope, true);
    pen_write(&pen, STYLE_ACCENT, title->engine);
    pen_write(&pen, STYLE_FAINT, title->no_bpf);
    pen_separate(&pen);
    draw_item(&pen, width_of(&pen, title->levels), STYLE_PLAIN, title->levels, false);
    pen_format(&pen, STYLE_PLAIN, "every %s", title->interval);
}

void title_bar_draw(const struct context *context, struct box *rest)
{
    struct pen pen = pen_in(context->terminal, box_take_lines(rest, LINES >= 6), 0);
    const struct model *model = context_model(context);
    const struct snapshot *snapshot = ring_at(&model->ring, 0);
    struct title title = {
        .host = model->run->host,
        .engine = snapshot && snapshot->engine ? snapshot->engine : model->run->engine,
        .no_bpf = model->run->fallback[0] ? " (no bpf)" : "",
        .levels = run_levels(model->run),
    };
    title.narrowed = describe_scope(title.scope, context);
    clock_format_duration(title.interval,
                          context->recorded ? context->recorded->interval : context->interval);
    pen_write(&pen, STYLE_BADGE, " pmctop ");
    if (snapshot && pen_width(&pen) > 40) {
        char text[CLOCK_TEXT_SIZE];
        bool dated = context->time.window && pen_width(&pen) > 70;
        (dated ? clock_format_date : clock_format_local)(text, snapshot->time);
        pen_write_right(&pen, STYLE_PLAIN, text);
    }
    int needed = width_of(&pen, title.host) + width_of(&pen, title.scope) +
                 fixed_width(&pen, &title) -
                 (model->run->kernel_level ? width_of(&pen, title.levels) : 0);
    draw_state(context, &pen, snapshot, title.narrowed ? needed : 0);
    pen_write(&pen, STYLE_PLAIN, " ");
    pen.end--;
    draw_title(pen, &title, model->run->kernel_level);
}

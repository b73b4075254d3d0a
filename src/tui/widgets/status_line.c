/* The bottom of the screen: the timeline, a line of status, and the key bar or a prompt. */
#include <string.h>

#include "tui/keys.h"
#include "tui/parts.h"
#include "util/text.h"

static void draw_key(struct dashboard *dashboard, struct pen *pen, const char *name,
                     const char *label, int key)
{
    int from = pen->x;
    pen_write(pen, STYLE_ACCENT, name);
    pen_format(pen, STYLE_PLAIN, " %s", label);
    mouse_offer_key(dashboard, pen, from, key);
    pen_take(pen, 2);
}

static bool is_in_bar(const struct dashboard *dashboard, const struct action *action, int ranks)
{
    return action->bar.key && action->bar.rank < ranks &&
           (!action->bar.when || action->bar.when(dashboard));
}

static int bar_width(const struct dashboard *dashboard, int ranks)
{
    size_t width = 0;
    const struct action *action;
    for (size_t i = 0; (action = keys_action(i)); i++)
        if (is_in_bar(dashboard, action, ranks))
            width += strlen(action->bar.key) + strlen(action->bar.label) + 3;
    return (int)width - 2;
}

static void draw_bar(struct dashboard *dashboard, struct pen pen)
{
    int ranks = 32;
    while (ranks > 1 && bar_width(dashboard, ranks) > pen_room(&pen))
        ranks--;
    const struct action *action;
    for (size_t i = 0; (action = keys_action(i)); i++)
        if (is_in_bar(dashboard, action, ranks))
            draw_key(dashboard, &pen, action->bar.key, action->bar.label, action->keys[0]);
}

static void draw_census(const struct dashboard *dashboard, struct pen *pen)
{
    const struct view_options *options = &dashboard->view->options;
    const struct result *result = &dashboard->result;
    size_t processes = result->snapshot->census.processes;
    if (options->totals) {
        char duration[CLOCK_TEXT_SIZE];
        clock_format_duration(duration, result->snapshot->duration);
        pen_format(pen, STYLE_ACCENT, "Totals over %s", duration);
        pen_separate(pen);
    }
    if (*options->filter && dashboard->mode != MODE_FILTER) {
        pen_format(pen, STYLE_ACCENT, "Filter: %s", options->filter);
        pen_separate(pen);
    }
    if (*options->filter) {
        pen_format(pen, STYLE_PLAIN, "%zu shown", result->length);
        pen_separate(pen);
    }
    const struct target *opened = opened_target(dashboard);
    const char *plural = options->grouping == GROUP_PROCESS ? "es" : "s";
    if (!opened)
        pen_format(pen, STYLE_FAINT, "%zu process%s alive, ", processes,
                   processes == 1 ? "" : "es");
    pen_format(pen, STYLE_FAINT, "%zu", result->ran);
    if (opened || options->grouping != GROUP_PROCESS)
        pen_format(pen, STYLE_FAINT, " %s%s", grouping_name(options->grouping),
                   result->ran == 1 ? "" : plural);
    if (options->grouping != GROUP_CPU)
        pen_write(pen, STYLE_FAINT, " ran");
    if (opened && opened->grouping == GROUP_CPU)
        pen_write(pen, STYLE_FAINT, " on it; a row has its work on all CPUs");
    if (options->tree)
        pen_write(pen, STYLE_FAINT, "; rows sum their subtrees");
}

static void draw_status(const struct dashboard *dashboard, struct pen pen)
{
    const struct result *result = &dashboard->result;
    if (dashboard->message[0]) {
        pen_write(&pen, STYLE_WARNING, dashboard->message);
        return;
    }
    const struct snapshot *newest = ring_at(&dashboard->live->ring, 0);
    if (newest && newest->stuck) {
        pen_format(&pen, STYLE_WARNING,
                   "%s cannot count all these columns. -S with this screen tells why.",
                   dashboard->live->run->engine);
        return;
    }
    if (dashboard->ending[0]) {
        pen_write(&pen, STYLE_STRONG, dashboard->ending);
        pen_separate(&pen);
    }
    if (!result->snapshot)
        return;
    char losses[NOTICE_SIZE];
    format_losses(losses, sizeof losses, result->snapshot);
    if (losses[0] && pen_write_right(&pen, STYLE_WARNING, losses))
        pen.end--;
    draw_census(dashboard, &pen);
}

static void draw_last_line(struct dashboard *dashboard, struct pen pen)
{
    switch (dashboard->mode) {
    case MODE_TABLE:
        draw_bar(dashboard, pen);
        return;
    case MODE_FILTER:
    case MODE_INTERVAL:
    case MODE_TIME:
        prompt_draw(dashboard, pen);
        return;
    case MODE_HELP:
        draw_key(dashboard, &pen, "Up Down", "Scroll", KEY_NPAGE);
        break;
    case MODE_SORT_MENU:
        draw_key(dashboard, &pen, "Enter", "Sort, or reverse", KEY_ENTER);
        break;
    case MODE_COLUMN_MENU:
        draw_key(dashboard, &pen, "Space", "Show or hide", ' ');
        break;
    }
    draw_key(dashboard, &pen, "Esc", "Back", ESCAPE);
}

void footer_draw(struct dashboard *dashboard, struct box *rest)
{
    struct terminal *terminal = &dashboard->terminal;
    bool help = dashboard->mode == MODE_HELP;
    int last = LINES >= 4 ? --rest->height : -1;
    if (LINES >= 8 && !help)
        draw_status(dashboard, pen_at(terminal, --rest->height));
    if (LINES >= 16 && !help && shows_part_of_file(dashboard))
        scrubber_draw_file(dashboard, pen_at(terminal, --rest->height));
    if (LINES >= (shows_past(dashboard) ? 10 : 20) && !help)
        scrubber_draw(dashboard, pen_at(terminal, --rest->height));
    draw_last_line(dashboard, pen_at(terminal, last));
}

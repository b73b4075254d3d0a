/* The line on which a filter, an interval or a time is typed. */
#include <limits.h>
#include <string.h>

#include "config/interval.h"
#include "tui/keys.h"
#include "tui/parts.h"

/* Returns false if the key is not one that edits text. */
static bool edit(char *text, size_t size, int key)
{
    size_t length = strlen(text);
    if (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('H')) {
        /* A whole UTF-8 character. */
        while (length > 0 && ((unsigned char)text[--length] & 0xc0) == 0x80)
            continue;
    } else if (key == CONTROL('U')) {
        length = 0;
    } else if (key < ' ' || key > UCHAR_MAX) {
        return false;
    } else if (length + 1 < size) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
    return true;
}

bool prompt_handle(struct dashboard *dashboard, int key)
{
    bool filtering = dashboard->mode == MODE_FILTER;
    char *text = filtering ? dashboard->view->options.filter : dashboard->typed;
    if (edit(text, filtering ? FILTER_SIZE : sizeof dashboard->typed, key))
        return true;
    if (key != ESCAPE && !key_is_enter(key))
        return false;
    struct error error;
    if (key == ESCAPE)
        *text = '\0';
    else if (dashboard->mode == MODE_TIME && *text)
        travel_to_typed(dashboard, text);
    else if (!filtering && *text && !interval_parse(text, &dashboard->interval, &error))
        dashboard_say(dashboard, error.message);
    dashboard->mode = MODE_TABLE;
    return true;
}

static void draw_line(struct pen pen, const char *label, const char *text, const char *hint)
{
    pen_write(&pen, STYLE_ACCENT, label);
    /* The end of a long text, where the typing goes on. */
    size_t room = (size_t)MAX(pen_room(&pen) - 1, 1);
    while (strlen(text) > room || ((unsigned char)*text & 0xc0) == 0x80)
        text++;
    pen_write(&pen, STYLE_STRONG, text);
    pen_write(&pen, STYLE_SELECTED, " ");
    pen_write_right(&pen, STYLE_FAINT, hint);
}

void prompt_draw(const struct dashboard *dashboard, struct pen pen)
{
    if (dashboard->mode == MODE_FILTER)
        draw_line(pen, "Filter: ", dashboard->view->options.filter,
                  "Enter keeps it, Esc clears it");
    else if (dashboard->mode == MODE_INTERVAL)
        draw_line(pen, "Interval: ", dashboard->typed, "such as 2, 0.5 or 250ms; Esc cancels");
    else
        draw_line(pen, "Go to: ", dashboard->typed, "such as 04:00:30, +30s or -5m; Esc cancels");
}

#include "tui/views/prompt_view.h"

#include <limits.h>
#include <string.h>

#include "config/interval.h"

static const struct {
    const char *label;
    const char *hint;
} prompts[] = {
    [PROMPT_FILTER] = {"Filter: ", "Enter keeps it, Esc clears it"},
    [PROMPT_INTERVAL] = {"Interval: ", "such as 2, 0.5 or 250ms; Esc cancels"},
    [PROMPT_TIME] = {"Go to: ", "such as 04:00:30, +30s or -5m; Esc cancels"},
};

void prompt_view_open(struct prompt_view *prompt, enum prompt_kind kind)
{
    prompt->kind = kind;
    prompt->typed[0] = '\0';
    view_stack_push(&prompt->view);
}

static char *text_of(struct prompt_view *prompt)
{
    return prompt->kind == PROMPT_FILTER ? prompt->view.context->settings->options.filter
                                         : prompt->typed;
}

/* Returns false if the key is not one that edits text. */
static bool edit(char *text, size_t size, int key)
{
    size_t length = strlen(text);
    if (key == KEY_BACKSPACE || key == KEY_RUBOUT || key == KEY_CONTROL('H')) {
        /* Remove a whole UTF-8 character. */
        while (length > 0 && ((unsigned char)text[--length] & 0xc0) == 0x80)
            continue;
    } else if (key == KEY_CONTROL('U')) {
        length = 0;
    } else if (key < ' ' || key > UCHAR_MAX) {
        return false;
    } else if (length + 1 < size) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
    return true;
}

static bool handle_key(void *self, int key)
{
    struct prompt_view *prompt = self;
    struct context *context = prompt->view.context;
    char *text = text_of(prompt);
    struct error error;
    if (edit(text, prompt->kind == PROMPT_FILTER ? FILTER_SIZE : sizeof prompt->typed, key))
        return true;
    if (key != KEY_ESCAPE && !key_is_enter(key))
        return false;
    view_stack_remove(&prompt->view);
    if (key == KEY_ESCAPE)
        *text = '\0';
    if (!*text || prompt->kind == PROMPT_FILTER)
        return true;
    if (prompt->kind == PROMPT_TIME ? !time_cursor_go_to_text(&context->time, text, &error)
                                    : !interval_parse(text, &context->interval, &error))
        context_say(context, error.message);
    return true;
}

static void draw_last_line(void *self, struct pen pen)
{
    struct prompt_view *prompt = self;
    const char *text = text_of(prompt);
    bool searches = prompt->kind == PROMPT_FILTER && prompt->view.stack->levels[LEVEL_FLAME];
    pen_write(&pen, STYLE_ACCENT, searches ? "Search: " : prompts[prompt->kind].label);
    /* Of a long text, show the end, where the typing goes on. */
    size_t width = (size_t)MAX(pen_width(&pen) - 1, 1);
    while (strlen(text) > width || ((unsigned char)*text & 0xc0) == 0x80)
        text++;
    pen_write(&pen, STYLE_STRONG, text);
    pen_write(&pen, STYLE_SELECTED, " ");
    pen_write_right(&pen, STYLE_FAINT, prompts[prompt->kind].hint);
}

const struct view_ops prompt_view_ops = {LEVEL_POPUP, .draw_last_line = draw_last_line,
                                         .key = handle_key};

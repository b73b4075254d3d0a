#include "tui/views/help_view.h"

#include <string.h>

#include "tui/widgets/button.h"
#include "tui/widgets/cpu_parts.h"
#include "view/function_columns.h"

enum { TERM_WIDTH = 22, PAGE_WIDTH = 90 };

/* Lays out lines from the top, and draws those that the scroll position brings into view. */
struct page {
    const struct context *context;
    int top; /* the first line on the screen */
    int line;
    int bottom; /* 0 to count the lines without drawing */
    int left;
};

static struct pen next_line(struct page *page)
{
    int y = page->line++ - page->top;
    struct pen pen = pen_at(page->context->terminal, y < page->bottom ? y : -1);
    pen_take(&pen, page->left);
    return pen;
}

static void section(struct page *page, const char *title)
{
    page->line += page->line > 0;
    struct pen pen = next_line(page);
    pen.end = MIN(pen.end, pen.x + PAGE_WIDTH);
    pen_fill(&pen, STYLE_HEADING);
    pen_format(&pen, STYLE_HEADING, " %s", title);
}

/* Adds a term and its meaning, which wraps at spaces. */
static void styled_item(struct page *page, const char *term, enum style style, const char *meaning)
{
    int width = MAX(MIN(COLS - page->left, (int)PAGE_WIDTH) - TERM_WIDTH, 8);
    do {
        int length = (int)strlen(meaning);
        const char *blank = length > width ? memrchr(meaning, ' ', (size_t)width + 1) : NULL;
        length = blank && blank > meaning ? (int)(blank - meaning) : MIN(length, width);
        struct pen pen = next_line(page);
        struct pen left = pen_take(&pen, TERM_WIDTH);
        left.end--;
        pen_format(&left, STYLE_ACCENT, " %s", term);
        pen_format(&pen, style, "%.*s", length, meaning);
        meaning += length + (meaning[length] == ' ');
        term = "";
    } while (*meaning);
}

static void item(struct page *page, const char *term, const char *meaning)
{
    styled_item(page, term, STYLE_PLAIN, meaning);
}

static void add_key(void *page, const char *keys, const char *help)
{
    if (*keys)
        item(page, keys, help);
    else
        section(page, help);
}

static void add_mouse_and_marks(struct page *page)
{
    item(page, "Mouse",
         "Click a row to select it, and again to open it. You can also click a heading, a tab, a "
         "key, the timeline, or a frame of the flame graph, and again to zoom in. Hold Shift to "
         "select text");

    section(page, "Marks on values");
    item(page, "-",
         "The value is unknown: this machine lacks the event, pmctop lacks permission, or no "
         "counter was free");
    item(page, "~",
         "The value is an estimate: the events took turns on the CPU's counters, a ratio covers "
         "only part of the work, or a function has few samples");
    item(page, ">",
         "The true value is at least this much: pmctop counted only part of the interval, or only "
         "some of the threads");
    item(page, "~>", "The value is an estimate, and covers only part of the work");
    item(page, "*",
         "The value is usually a bad sign. The section on columns gives the rule of thumb");
    item(page, "!", "The value is implausible, but the counter reported it");
    item(page, "[k] [j]", "In the flame graph: code of the kernel, or from a JIT compiler");
    item(page, page->context->terminal->ascii ? "x" : "†",
         "The task has exited, and is shown for the last time");
}

static void add_meters(struct page *page)
{
    section(page, "Meters of the CPUs, which show the whole machine");
    const struct cpu_part *part;
    for (size_t i = 0; (part = cpu_part_at(i)); i++) {
        char term[TERM_WIDTH];
        text_format(term, sizeof term, "%s %s",
                    page->context->terminal->ascii ? part->ascii : part->unicode, part->name);
        item(page, term, part->help);
    }
    item(page, "IPC", "Covers only the work that is counted, which the title names");
}

static void add_meanings(struct page *page)
{
    const struct context *context = page->context;
    const struct columns *columns = &context->settings->available;
    const struct run *run = context_run(context);
    char name[NAME_SIZE];
    char text[2 * NOTICE_SIZE];
    section(page, "Columns, and what a bad value looks like");
    for (size_t i = 0; i < columns->length; i++) {
        format_heading(name, &columns->items[i], context_amounts(context), GROUP_PROCESS);
        item(page, name, columns->items[i].help);
        if (columns->items[i].bad)
            styled_item(page, "", STYLE_FAINT, columns->items[i].bad);
    }

    section(page, "Columns of functions");
    for (size_t i = 0; function_column_at(i); i++)
        item(page, function_column_at(i)->heading, function_column_at(i)->help);

    section(page, "Screens");
    for (size_t i = 0; i < context->settings->screen_count; i++) {
        const struct screen *screen = &context->settings->screens[i];
        item(page, screen->name, screen->help);
        text_format(text, sizeof text,
                    screen->reason[0] ? "Not counted here: %s (%s)" : "Not counted here: %s%s",
                    screen->uncountable, screen->reason);
        if (screen->uncountable[0])
            styled_item(page, "", STYLE_FAINT, text);
    }

    section(page, "Events");
    for (size_t i = 0; i < run->event_count; i++) {
        const struct run_event *event = &run->events[i];
        name_with_dashes(name, event->name);
        text_copy(text, sizeof text, event->native);
        if (event->quality)
            text_format(text, sizeof text, "Not counted: %s", event->reason);
        else if (event->cache[0])
            text_append(text, sizeof text, ", here the %s cache", event->cache);
        item(page, name, text);
    }

    section(page, "This run");
    item(page, "Version", "pmctop " PACKAGE_VERSION);
    item(page, "Engine", run->engine);
    text_format(text, sizeof text, "Found by polling /proc, since %s", run->polling);
    if (run->discovery != DISCOVERY_BPF)
        item(page, "Processes", run->polling[0] ? text : "Found through netlink");
    if (run->fallback[0])
        item(page, "Why not bpf", run->fallback);
    for (size_t i = 0; i < run->notice_count; i++) {
        char line[NOTICE_SIZE];
        notice_format(line, &run->notices[i]);
        item(page, "Note", line);
    }
}

/* Uses two columns if they fit, and otherwise one. Returns the number of lines. */
static int lay_out(const struct help_view *help, int bottom)
{
    struct page page = {help->view.context, help->top, .bottom = bottom};
    help->list_keys(add_key, &page);
    add_mouse_and_marks(&page);
    add_meters(&page);
    int first = page.line;
    if (COLS >= 2 * PAGE_WIDTH + 2) {
        page.line = 0;
        page.left = PAGE_WIDTH + 2;
    }
    add_meanings(&page);
    return MAX(first, page.line);
}

static void draw(void *self, struct box box)
{
    struct help_view *help = self;
    int hidden = lay_out(help, 0) - box.height;
    help->view.stack->page = box.height;
    help->top = MAX(MIN(help->top, hidden), 0);
    lay_out(help, box.height);
}

static void draw_last_line(void *self, struct pen pen)
{
    const struct tui_view *view = self;
    button_draw(view->context, &pen, "Up Down", "Scroll", KEY_NPAGE);
    button_draw(view->context, &pen, "Esc", "Back", KEY_ESCAPE);
}

static void move_by(void *self, int rows)
{
    struct help_view *help = self;
    help->top = MAX(MIN(help->top + rows, (int)ROWS_TO_END), 0);
}

/* Any key that does not scroll closes the help. */
static bool handle_key(void *self, int key)
{
    (void)key;
    view_stack_remove(self);
    return true;
}

const struct view_ops help_view_ops = {LEVEL_POPUP,
                                       .opaque = true,
                                       .full_screen = true,
                                       .draw = draw,
                                       .draw_last_line = draw_last_line,
                                       .move_by = move_by,
                                       .key = handle_key};

void help_view_open(struct help_view *help)
{
    help->top = 0;
    view_stack_push(&help->view);
}

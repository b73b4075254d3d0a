/* The help screen: the keys, the marks, the columns, and what this run counts. */
#include <string.h>

#include "tui/keys.h"
#include "tui/parts.h"
#include "util/text.h"

enum { TERM_WIDTH = 22, PAGE_WIDTH = 90 };

/* Lays out lines from the top, and draws those that the scroll position brings into view. */
struct page {
    struct dashboard *dashboard;
    int line;
    int bottom; /* 0 to count the lines without drawing */
    int left;
};

static struct pen next_line(struct page *page)
{
    int y = page->line++ - page->dashboard->help_top;
    struct pen pen = pen_at(&page->dashboard->terminal, y < page->bottom ? y : -1);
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

/* A term and its meaning, which wraps at blanks. */
static void styled_item(struct page *page, const char *term, enum style style, const char *meaning)
{
    int room = MAX(MIN(COLS - page->left, (int)PAGE_WIDTH) - TERM_WIDTH, 8);
    do {
        int length = (int)strlen(meaning);
        const char *blank = length > room ? memrchr(meaning, ' ', (size_t)room + 1) : NULL;
        length = blank && blank > meaning ? (int)(blank - meaning) : MIN(length, room);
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

static void add_controls(struct page *page)
{
    const struct action *action;
    for (size_t i = 0; (action = keys_action(i)); i++)
        if (action->keys_label)
            item(page, action->keys_label, action->help);
        else if (action->help)
            section(page, action->help);
    item(page, "Mouse",
         "Click on a row, and again to open it; on a heading, a tab, a key or the timeline. Hold "
         "Shift to select text");

    section(page, "Marks");
    item(page, "-", "Unknown: no such event here, no permission, or no counter");
    item(page, "~",
         "An estimate: the events took turns on the counters, or a ratio is of a part of the work");
    item(page, ">", "At least this much: counted for part of the interval or of the threads");
    item(page, "~>", "An estimate for a part of the work");
    item(page, "*", "After a value: it is usually a bad one, by the rules of thumb under Columns");
    item(page, "!", "Implausible, but this is what was read");
    item(page, page->dashboard->terminal.ascii ? "x" : "†",
         "The task has exited; its last counts show once");
}

static void add_meanings(struct page *page)
{
    const struct dashboard *dashboard = page->dashboard;
    const struct columns *columns = &dashboard->view->offered;
    const struct run *run = dashboard->live->run;
    char name[NAME_SIZE];
    char text[2 * NOTICE_SIZE];
    section(page, "Columns, and what a bad value looks like");
    for (size_t i = 0; i < columns->length; i++) {
        format_heading(name, &columns->items[i], shown_amounts(dashboard), GROUP_PROCESS);
        item(page, name, columns->items[i].help);
        if (columns->items[i].bad)
            styled_item(page, "", STYLE_FAINT, columns->items[i].bad);
    }

    section(page, "Screens");
    for (size_t i = 0; i < dashboard->view->screen_count; i++) {
        const struct screen *screen = &dashboard->view->screens[i];
        item(page, screen->name, screen->help);
        text_format(text, sizeof text, "Not counted here: %s", screen->lacks);
        if (screen->lacks[0])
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

/* In one column, or in two where they fit. Returns the number of lines. */
static int lay_out(struct dashboard *dashboard, int bottom)
{
    struct page page = {.dashboard = dashboard, .bottom = bottom};
    add_controls(&page);
    int first = page.line;
    if (COLS >= 2 * PAGE_WIDTH + 2) {
        page.line = 0;
        page.left = PAGE_WIDTH + 2;
    }
    add_meanings(&page);
    return MAX(first, page.line);
}

void help_draw(struct dashboard *dashboard, struct box box)
{
    int bottom = box.height;
    int hidden = lay_out(dashboard, 0) - bottom;
    dashboard->page = bottom;
    dashboard->help_top = MAX(MIN(dashboard->help_top, hidden), 0);
    lay_out(dashboard, bottom);
}

/* The row that is open: the way to it, and where its charts, facts and suspects go. */
#include <string.h>

#include "tui/parts.h"
#include "util/text.h"
#include "util/unicode.h"

enum { CHARTS = 3, CHART_LEAST_WIDTH = 24, GAP = 2, BRIEF_LINES = 4, TABLE_LEAST = 4 };

void pane_name(char *text, size_t size, const struct target *target)
{
    const struct entity *task = target->entity;
    if (target->grouping == GROUP_THREAD)
        text_format(text, size, "thread %s (%d)", task->name, task->tid);
    else if (target->grouping == GROUP_PROCESS)
        text_format(text, size, "%s%s (%d)", target->subtree ? "tree of " : "", task->name,
                    task->pid);
    else if (target->grouping == GROUP_CPU)
        text_copy(text, size, task->name);
    else
        text_format(text, size, "%s %s", grouping_name(target->grouping), task->name);
}

static void on_step(struct dashboard *dashboard, struct click click)
{
    trail_return_to(dashboard, (size_t)click.argument);
}

/* The name that the step's task has at the moment that is shown. */
static void name_step(char *text, size_t size, const struct dashboard *dashboard, size_t depth)
{
    if (depth == 0) {
        text_copy(text, size, "All");
        return;
    }
    struct target target = dashboard->trail[depth - 1].opened;
    const struct row *last = target_life(&target, shown_model(dashboard)).last;
    target.entity = last ? last->entity : target.entity;
    pane_name(text, size, &target);
}

/* The first steps give way to the last. */
static void draw_trail(struct dashboard *dashboard, struct pen pen)
{
    char names[TRAIL_MAX + 1][2 * NAME_SIZE];
    size_t first = dashboard->depth + 1;
    for (int width = -1; first > 0; first--) {
        name_step(names[first - 1], sizeof names[0], dashboard, first - 1);
        width += unicode_width(names[first - 1], pen.terminal->ascii) + 3;
        if (width > pen_room(&pen) && first <= dashboard->depth)
            break;
    }
    if (first > 0)
        pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, "› ", "> "));
    for (size_t depth = first; depth < dashboard->depth; depth++) {
        int from = pen.x;
        pen_write(&pen, STYLE_PLAIN, names[depth]);
        mouse_offer(dashboard, (struct box){pen.y, from, 1, pen.x - from}, on_step, (int)depth);
        pen_write(&pen, STYLE_FAINT, pen_glyph(&pen, " › ", " > "));
    }
    pen_write(&pen, STYLE_ACCENT, names[dashboard->depth]);
    pen_rule(&pen);
}

static void draw_tabs(struct dashboard *dashboard, struct pen *line)
{
    static const char *const names[TABS] = {"Charts", "Details", "Suspects"};
    enum { WIDTH = 34, TRAIL_LEAST = 20 };
    if (pen_room(line) < WIDTH + TRAIL_LEAST)
        return;
    struct pen pen = {line->terminal, line->y, line->end - WIDTH + 1, line->end};
    line->end -= WIDTH;
    for (int tab = 0; tab < TABS; tab++) {
        int from = pen.x;
        bool current = tab == (int)dashboard->tab;
        pen_format(&pen, current ? STYLE_BADGE : STYLE_ACCENT, " %d", tab + 1);
        pen_format(&pen, current ? STYLE_BADGE : STYLE_PLAIN, " %s ", names[tab]);
        mouse_offer_key(dashboard, &pen, from, '1' + tab);
    }
}

struct choice {
    size_t length;
    const struct column *columns[CHARTS];
};

static void offer(struct choice *choice, const struct dashboard *dashboard,
                  const struct column *column)
{
    for (size_t i = 0; i < choice->length; i++)
        if (strcmp(choice->columns[i]->name, column->name) == 0)
            return;
    if (choice->length < CHARTS && column_is_number(column) &&
        column_suits(column, opened_target(dashboard)->grouping) &&
        view_counts(dashboard->view, column, dashboard->live->run))
        choice->columns[choice->length++] = column;
}

/* The sort column, IPC and misses; and in place of those that are the same or unknown, others. */
static void draw_charts(struct dashboard *dashboard, struct box box)
{
    static const char *const names[] = {"ipc", "cache_misses_per_sec", "cpu_percent",
                                        "wait_percent", "page_faults_per_sec"};
    struct choice choice = {0};
    offer(&choice, dashboard, &dashboard->view->sort);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        offer(&choice, dashboard, view_gauge(dashboard->view, names[i]));
    int across = MAX(MIN((box.width + GAP) / (CHART_LEAST_WIDTH + GAP), (int)choice.length), 1);
    for (int i = 0; i < MIN(across, (int)choice.length); i++) {
        struct chart chart = {*opened_target(dashboard), .column = choice.columns[i]};
        chart_draw(dashboard, &chart, box_take_cells(&box, (box.width + GAP) / (across - i) - GAP));
        box_take_cells(&box, GAP);
    }
}

static struct box titled(struct dashboard *dashboard, struct box box, const char *title)
{
    struct pen pen = pen_in(&dashboard->terminal, box_take_lines(&box, 1), 0);
    pen_write(&pen, STYLE_STRONG, title);
    pen_rule(&pen);
    return box;
}

static void draw_details(struct dashboard *dashboard, struct box box)
{
    facts_draw(dashboard, &box, false);
    counts_draw(dashboard, box);
}

/* A large window has room for all tabs at once. */
static void draw_all(struct dashboard *dashboard, struct box *rest)
{
    enum { PANEL_HEIGHT = 20, PANEL_GAP = 4 };
    draw_charts(dashboard, box_take_lines(rest, MIN(rest->height - PANEL_HEIGHT - 11, 13) | 1));
    box_take_lines(rest, 1);
    struct box panels = box_take_lines(rest, PANEL_HEIGHT);
    box_take_lines(rest, 1);
    struct box left = box_take_cells(&panels, MIN(panels.width * 2 / 5, 90));
    box_take_cells(&panels, PANEL_GAP);
    draw_details(dashboard, titled(dashboard, left, "Details"));
    verdict_draw(dashboard, titled(dashboard, panels, "Suspects"));
}

static void draw_tab(struct dashboard *dashboard, struct box *rest)
{
    enum { FACT_LINES = 8, VERDICT_LINES = 22 };
    int most = rest->height - TABLE_LEAST;
    if (dashboard->tab == TAB_CHARTS) {
        struct box box = box_take_lines(rest, MIN(most, MAX(rest->height * 3 / 5, 13)));
        bool brief = box.height >= BRIEF_LINES + 5;
        draw_charts(dashboard, box_take_lines(&box, box.height - (brief ? BRIEF_LINES : 0)));
        facts_draw(dashboard, &box, true);
        verdict_draw_brief(dashboard, pen_in(&dashboard->terminal, box, 0));
        return;
    }
    /* The other two may take the table's place. */
    int wanted = dashboard->tab == TAB_DETAILS
                     ? FACT_LINES + 1 + (int)event_mask_count(view_detail(dashboard->view).events)
                     : VERDICT_LINES;
    struct box box = box_take_lines(rest, wanted <= most ? wanted : rest->height);
    (dashboard->tab == TAB_DETAILS ? draw_details : verdict_draw)(dashboard, box);
}

void pane_draw(struct dashboard *dashboard, struct box *rest)
{
    bool large = rest->width >= 160 && rest->height >= 39;
    struct pen pen = pen_in(&dashboard->terminal, box_take_lines(rest, rest->height > 2), 0);
    if (!large)
        draw_tabs(dashboard, &pen);
    draw_trail(dashboard, pen);
    if (dashboard->result.snapshot)
        (large ? draw_all : draw_tab)(dashboard, rest);
}

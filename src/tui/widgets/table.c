/* The table of the dashboard. */
#include <string.h>

#include "tui/parts.h"
#include "util/text.h"
#include "view/sparkline.h"

static void draw_heading(const struct dashboard *dashboard, const struct column *column,
                         struct pen pen)
{
    char heading[NAME_SIZE];
    char text[NAME_SIZE + 4];
    const char *mark = "";
    enum style style = STYLE_HEADING;
    format_heading(heading, column, shown_amounts(dashboard), dashboard->result.grouping);
    if (view_is_sorted_by(dashboard->view, column)) {
        const struct view *view = dashboard->view;
        bool ascending = column_order(&view->sort, view->options.reverse, 0).ascending;
        mark = ascending ? pen_glyph(&pen, "▲", "+") : pen_glyph(&pen, "▼", "-");
        style = STYLE_SORTED;
    }
    pen_fill(&pen, style);
    if (column_is_left_aligned(column)) {
        pen_format(&pen, style, "%s%s", heading, mark);
        return;
    }
    text_format(text, sizeof text, "%s%s", mark, heading);
    pen_write_right(&pen, style, text);
}

/* One line of the table. A selected line has one style throughout. */
struct brush {
    const struct dashboard *dashboard;
    struct line line;
    const struct branch *branch; /* NULL unless it is a row of a tree */
    bool selected;
    bool faint; /* of a task that is idle or has exited, or of a sum */
};

static enum style tone(const struct brush *brush, enum style style)
{
    if (brush->selected)
        return STYLE_SELECTED;
    return brush->faint ? STYLE_FAINT : style;
}

/* Where the lines would leave the name no room, those of the oldest ancestors go. */
static void draw_branch(const struct brush *brush, struct pen *pen)
{
    enum { FOR_NAME = 12 };
    const struct branch *branch = brush->branch;
    uint32_t fitting = (uint32_t)MAX((pen_room(pen) - FOR_NAME) / 2, 1);
    for (uint32_t depth = branch->depth - MIN(branch->depth, fitting) + 1; depth <= branch->depth;
         depth++) {
        bool going_on = depth < 64 && branch->going_on >> depth & 1;
        const char *line = going_on ? pen_glyph(pen, "│ ", "| ") : "  ";
        if (depth == branch->depth)
            line = going_on ? pen_glyph(pen, "├─", "|-") : pen_glyph(pen, "└─", "`-");
        else if (depth > 1 && depth + fitting == branch->depth + 1)
            line = pen_glyph(pen, "… ", ". ");
        pen_write(pen, tone(brush, STYLE_FAINT), line);
    }
    if (branch->folded)
        pen_write(pen, tone(brush, STYLE_ACCENT), "+");
}

/* The name, and after it the arguments or a thread's process, for as far as there is room. */
static void draw_command(const struct brush *brush, struct pen pen)
{
    enum { COVERAGE_SHOWING = 12 };
    const struct row *row = brush->line.row;
    if (!row) {
        pen_write(&pen, tone(brush, STYLE_PLAIN), brush->line.label);
        return;
    }
    const struct entity *task = row->entity;
    const char *command = view_command(brush->dashboard->view, task);
    if (row->exited)
        pen_write_right(&pen, tone(brush, STYLE_FAINT),
                        pen_room(&pen) >= 24 ? " exited" : pen_glyph(&pen, "†", "x"));
    if (brush->branch)
        draw_branch(brush, &pen);
    pen_write(&pen, tone(brush, STYLE_PLAIN), command);
    const char *arguments = strchr(task->cmdline, ' ');
    if (command != task->name || pen_room(&pen) < COVERAGE_SHOWING)
        return;
    if (task->tid != task->pid)
        pen_format(&pen, tone(brush, STYLE_FAINT), " in %s", task->process->name);
    else if (arguments)
        pen_write(&pen, tone(brush, STYLE_FAINT), arguments);
}

static void draw_history(const struct brush *brush, struct pen pen)
{
    const struct view *view = brush->dashboard->view;
    const struct column *column = view_history_column(view);
    if (!brush->line.row)
        return;
    struct sparkline line;
    char text[SPARKLINE_TEXT_SIZE];
    struct target target = {brush->line.row->entity, view->options.grouping,
                            brush->branch && brush->branch->has_children};
    struct metric_history series = column_history(column, target);
    series.may_have_ended = view->options.totals && brush->line.row->exited;
    sparkline_fill(&line, shown_model(brush->dashboard), series, (size_t)pen_room(&pen),
                   sparkline_least_top(column));
    sparkline_text(text, &line, 0, 1, pen.terminal->ascii);
    pen_write(&pen, brush->selected ? STYLE_SELECTED_CHART : tone(brush, chart_style(column)),
              text);
}

/* The ratios of a task that barely ran are noise. */
static bool is_bad(const struct brush *brush, const struct column *column, struct value value)
{
    const struct view *view = brush->dashboard->view;
    if (!column_is_bad(column, value))
        return false;
    struct cell cpu =
        column_cell(&view->cpu, &brush->line, brush->dashboard->result.snapshot->duration);
    return !column->metric.ratio || cpu.value.number >= view->options.min_cpu;
}

static void draw_cell(const struct brush *brush, const struct column *column, struct pen pen)
{
    const struct dashboard *dashboard = brush->dashboard;
    const struct snapshot *snapshot = dashboard->result.snapshot;
    struct cell cell = column_cell(column, &brush->line, snapshot->duration);
    if (column->kind == COLUMN_COMMAND) {
        draw_command(brush, pen);
    } else if (column->kind == COLUMN_HISTORY) {
        draw_history(brush, pen);
    } else if (cell.text) {
        pen_write(&pen, tone(brush, STYLE_PLAIN), cell.text);
    } else {
        char text[FORMAT_SIZE];
        enum style style = view_is_sorted_by(dashboard->view, column) ? STYLE_STRONG : STYLE_PLAIN;
        bool bad = is_bad(brush, column, cell.value);
        /* In the blank that follows the column. */
        struct pen after = {pen.terminal, pen.y, pen.end, MIN(pen.end + bad, COLS)};
        pen_write(&after, tone(brush, STYLE_WARNING), "*");
        if (bad || cell.value.quality & QUALITY_IMPLAUSIBLE)
            style = STYLE_WARNING;
        else if (cell.value.number == 0)
            style = STYLE_FAINT;
        format_cell(text, column, &brush->line, snapshot, shown_amounts(dashboard));
        /* A number that is cut would read as another. */
        if (!pen_write_right(&pen, tone(brush, style), text))
            pen_write_right(&pen, tone(brush, style), "#");
    }
}

static void on_heading(struct dashboard *dashboard, struct click click)
{
    const struct layout *layout = &dashboard->layout;
    if ((size_t)click.argument < layout->length &&
        layout->items[click.argument].column->kind != COLUMN_HISTORY)
        sorting_by(dashboard, layout->items[click.argument].column);
}

/* A click on the row that is selected already opens it. */
static void on_row(struct dashboard *dashboard, struct click click)
{
    size_t row = (size_t)click.argument + (size_t)click.y;
    if (row == dashboard->cursor && dashboard->selected)
        trail_open_selected(dashboard, 0);
    else
        selection_move(dashboard, (long)row - (long)dashboard->cursor);
}

static void draw_headings(struct dashboard *dashboard, int y)
{
    struct pen pen = pen_at(&dashboard->terminal, y);
    pen_fill(&pen, STYLE_HEADING);
    for (size_t i = 0; i < dashboard->layout.length; i++) {
        const struct placed *placed = &dashboard->layout.items[i];
        struct pen cell = pen_take(&pen, placed->width);
        draw_heading(dashboard, placed->column, cell);
        mouse_offer(dashboard, (struct box){y, cell.x, 1, placed->width + 1}, on_heading, (int)i);
        pen_take(&pen, 1);
    }
}

static void draw_line(const struct brush *brush, struct pen pen)
{
    const struct layout *layout = &brush->dashboard->layout;
    if (brush->selected)
        pen_fill(&pen, STYLE_SELECTED);
    for (size_t i = 0; i < layout->length; i++) {
        draw_cell(brush, layout->items[i].column, pen_take(&pen, layout->items[i].width));
        pen_take(&pen, 1);
    }
}

static void draw_emptiness(struct dashboard *dashboard, int y)
{
    const char *why = "Nothing ran in this interval. Press i to list idle tasks.";
    if (!dashboard->result.snapshot)
        why = "Counting...";
    else if (!filter_is_empty(dashboard->view->options.filter))
        why = dashboard->view->options.idle
                  ? "No task matches the filter."
                  : "No task that ran matches the filter. Press i to list idle ones too.";
    else if (dashboard->result.snapshot->census.processes == 0)
        why = "No process to count yet.";
    else if (dashboard->view->options.idle || shows_past(dashboard))
        why = "Nothing ran in this interval.";
    struct pen pen = pen_at(&dashboard->terminal, y);
    pen.x = MAX((COLS - (int)strlen(why)) / 2, 0);
    pen_write(&pen, STYLE_FAINT, why);
}

static void scroll_to_cursor(struct dashboard *dashboard, size_t page)
{
    size_t length = dashboard->result.length;
    dashboard->top = MIN(dashboard->top, length > page ? length - page : 0);
    dashboard->top = MIN(dashboard->top, dashboard->cursor);
    if (dashboard->cursor >= dashboard->top + page)
        dashboard->top = dashboard->cursor + 1 - page;
}

void grid_draw(struct dashboard *dashboard, struct box box)
{
    const struct result *result = &dashboard->result;
    int top = box.y;
    int bottom = box.y + box.height;
    layout_fit(&dashboard->layout, dashboard->view, shown_amounts(dashboard), COLS);
    if (box.height < 1)
        return;
    if (box.height >= 2)
        draw_headings(dashboard, top++);
    /* The unattributed work keeps its place below the rows, however they scroll. */
    bool unattributed = result->snapshot && result->shows_unattributed && bottom - top >= 2;
    dashboard->page = MAX(bottom - top - unattributed, 1);
    scroll_to_cursor(dashboard, (size_t)dashboard->page);

    int y = top;
    for (size_t i = dashboard->top; i < result->length && y < top + dashboard->page; i++) {
        const struct entry *entry = &result->entries[i];
        bool gone = entry->row->exited && !dashboard->view->options.totals;
        struct brush brush = {dashboard, line_of_row(entry->row, result->grouping),
                              dashboard->view->options.tree ? &entry->branch : NULL,
                              i == dashboard->cursor, entry->idle || gone || entry->branch.context};
        draw_line(&brush, pen_at(&dashboard->terminal, y++));
    }
    mouse_offer(dashboard, (struct box){top, 0, y - top, COLS}, on_row, (int)dashboard->top);
    if (unattributed)
        draw_line(&(struct brush){.dashboard = dashboard,
                                  .line = line_of_unattributed(result),
                                  .faint = true},
                  pen_at(&dashboard->terminal, y));
    else if (result->length == 0)
        draw_emptiness(dashboard, MIN(top + 1, bottom - 1));
}

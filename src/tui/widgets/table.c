#include "tui/widgets/table.h"

#include <string.h>

#include "tui/widgets/chart.h"
#include "view/sparkline.h"

void table_draw_heading(const struct context *context, const struct column *column, struct pen pen)
{
    char heading[NAME_SIZE];
    char text[NAME_SIZE + 4];
    const char *mark = "";
    enum style style = STYLE_HEADING;
    format_heading(heading, column, context_amounts(context), context->result.grouping);
    if (view_is_sorted_by(context->settings, column)) {
        const struct view *settings = context->settings;
        bool ascending = column_order(&settings->sort, settings->options.reverse, 0).ascending;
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

/* The row that is being drawn. A selected, faint or large row has one style throughout. */
struct table_row {
    const struct context *context;
    struct line line;
    const struct branch *branch; /* NULL unless it is a row of a tree */
    bool selected;
    bool faint; /* for an idle or exited task, and for the unattributed work */
    bool large; /* the row has no place in the order, and must not be overlooked */
};

static enum style style_in(const struct table_row *shown, enum style style)
{
    if (shown->selected)
        return STYLE_SELECTED;
    if (shown->large)
        return STYLE_WARNING;
    return shown->faint ? STYLE_FAINT : style;
}

/* If the tree's lines would crowd out the name, the lines of the oldest ancestors are left out. */
static void draw_branch(const struct table_row *shown, struct pen *pen)
{
    enum { FOR_NAME = 12 };
    const struct branch *branch = shown->branch;
    uint32_t fitting = (uint32_t)MAX((pen_width(pen) - FOR_NAME) / 2, 1);
    for (uint32_t depth = branch->depth - MIN(branch->depth, fitting) + 1; depth <= branch->depth;
         depth++) {
        bool going_on = depth < 64 && branch->has_next_sibling >> depth & 1;
        const char *line = going_on ? pen_glyph(pen, "│ ", "| ") : "  ";
        if (depth == branch->depth)
            line = going_on ? pen_glyph(pen, "├─", "|-") : pen_glyph(pen, "└─", "`-");
        else if (depth > 1 && depth + fitting == branch->depth + 1)
            line = pen_glyph(pen, "… ", ". ");
        pen_write(pen, style_in(shown, STYLE_FAINT), line);
    }
    if (branch->folded)
        pen_write(pen, style_in(shown, STYLE_ACCENT), "+");
}

/* What follows `name` in a command line, or else what follows its first word. */
static const char *arguments_after(const char *cmdline, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = cmdline; length > 0 && (at = strstr(at, name)); at++)
        if ((at == cmdline || at[-1] == ' ' || at[-1] == '/') && strchr(" :", at[length]))
            return strchrnul(at + length, ' ');
    return strchrnul(cmdline, ' ');
}

/* Draws the name, followed by as much as fits of the arguments or of a thread's program. */
static void draw_command(const struct table_row *shown, const struct column *column, struct pen pen)
{
    enum { SUFFIX_WIDTH_MIN = 12 };
    const struct row *row = shown->line.row;
    if (!row) {
        pen_write(&pen, style_in(shown, STYLE_PLAIN), shown->line.label);
        return;
    }
    const struct entity *entity = row->entity;
    const char *command = view_name(shown->context->settings, column, entity);
    /* The containers of a pod, like the methods of a class, differ only at the end of the name. */
    if (entity->kind == ENTITY_FUNCTION || (entity->kind == ENTITY_GROUP && *entity->container)) {
        pen_write_ends(&pen, style_in(shown, STYLE_PLAIN), command);
        return;
    }
    if (!view_is_main_name(shown->context->settings, column)) {
        pen_write(&pen, style_in(shown, STYLE_PLAIN), command);
        return;
    }
    if (row->exited)
        pen_write_right(&pen, style_in(shown, STYLE_FAINT),
                        pen_width(&pen) >= 24 ? " exited" : pen_glyph(&pen, "†", "x"));
    if (shown->branch)
        draw_branch(shown, &pen);
    /* Services often differ only at the end of their names. */
    bool is_program = command == entity->program || shown->line.grouping == GROUP_PROGRAM;
    (is_program ? pen_write_ends : pen_write)(&pen, style_in(shown, STYLE_PLAIN), command);
    if (command == entity->cmdline)
        return;
    bool has_room = pen_width(&pen) >= SUFFIX_WIDTH_MIN;
    bool lacks_program = grouping_spec(shown->line.grouping)->kind == ENTITY_THREAD &&
                         strcmp(command, entity->program) != 0 &&
                         strcmp(entity_process(entity)->name, entity->program) != 0;
    if (lacks_program ||
        (has_room && entity->tid != entity->pid && strcmp(command, entity->program) != 0))
        pen_format(&pen, style_in(shown, STYLE_FAINT), " in %s", entity->program);
    else if (has_room)
        pen_write(&pen, style_in(shown, STYLE_FAINT), arguments_after(entity->cmdline, command));
}

static void draw_history(const struct table_row *shown, struct pen pen)
{
    const struct view *settings = shown->context->settings;
    const struct column *column = view_history_column(settings);
    if (!shown->line.row)
        return;
    struct sparkline line;
    char text[SPARKLINE_TEXT_SIZE];
    struct target target = {shown->line.row->entity, settings->options.grouping,
                            shown->branch && shown->branch->has_children};
    struct metric_history series = column_history(column, target);
    series.may_have_ended = settings->options.totals && shown->line.row->exited;
    if (grouping_is_functions(shown->line.grouping))
        sparkline_fill_function(&line, &shown->context->result, target.entity,
                                (size_t)pen_width(&pen));
    else
        sparkline_fill(&line, context_model(shown->context), series, (size_t)pen_width(&pen),
                       sparkline_min_scale(column));
    sparkline_text(text, &line, 0, 1, pen.terminal->ascii);
    pen_write(&pen, shown->selected ? STYLE_SELECTED_CHART : style_in(shown, chart_style(column)),
              text);
}

/* The ratios of a task that barely ran are noise. */
static bool is_noise(const struct table_row *shown, const struct column *column)
{
    const struct view *settings = shown->context->settings;
    struct cell cpu =
        column_cell(&settings->cpu, &shown->line, shown->context->result.snapshot->duration);
    return column->metric.ratio && cpu.value.number < settings->options.min_cpu;
}

/* The parts keep their colours in the selected row. */
static void draw_bar(const struct table_row *shown, const struct column *column, struct pen pen)
{
    char text[TOPDOWN_BAR_MAX + 1];
    bool faint = shown->faint || is_noise(shown, column);
    format_bar(text, column, &shown->line, pen_width(&pen));
    for (const char *cell = text; *cell; cell++) {
        enum style style = style_in(shown, STYLE_FAINT);
        for (enum share share = 0; share < SHARES && !faint; share++)
            style = *cell == topdown_letter(share) ? (enum style)(STYLE_PART_1 + share) : style;
        pen_write(&pen, style, (char[]){*cell, '\0'});
    }
}

static void draw_cell(const struct table_row *shown, const struct column *column, struct pen pen)
{
    const struct context *context = shown->context;
    const struct snapshot *snapshot = context->result.snapshot;
    struct cell cell = column_cell(column, &shown->line, snapshot->duration);
    if (column->kind == COLUMN_COMMAND) {
        draw_command(shown, column, pen);
    } else if (column->kind == COLUMN_HISTORY) {
        draw_history(shown, pen);
    } else if (column->kind == COLUMN_TOPDOWN) {
        draw_bar(shown, column, pen);
    } else if (column->kind == COLUMN_BOTTLENECK) {
        char text[FORMAT_SIZE];
        format_cell(text, column, &shown->line, snapshot, context_amounts(context));
        pen_write(&pen, style_in(shown, is_noise(shown, column) ? STYLE_FAINT : STYLE_PLAIN), text);
    } else if (column->kind == COLUMN_CONTAINER) {
        pen_write_ends(&pen, style_in(shown, STYLE_PLAIN), cell.text);
    } else if (cell.text) {
        pen_write(&pen, style_in(shown, STYLE_PLAIN), cell.text);
    } else {
        char text[FORMAT_SIZE];
        enum style style =
            view_is_sorted_by(context->settings, column) ? STYLE_STRONG : STYLE_PLAIN;
        bool bad = column_is_bad(column, cell.value) && !is_noise(shown, column);
        /* The mark of a bad value goes in the space that follows the column. */
        struct pen after = {pen.terminal, pen.y, pen.end, MIN(pen.end + bad, COLS)};
        pen_write(&after, style_in(shown, STYLE_WARNING), "*");
        if (bad || cell.value.quality & QUALITY_IMPLAUSIBLE)
            style = STYLE_WARNING;
        else if (cell.value.number == 0)
            style = STYLE_FAINT;
        format_cell(text, column, &shown->line, snapshot, context_amounts(context));
        /* A number that is cut off would read as a different number. */
        if (!pen_write_right(&pen, style_in(shown, style), text))
            pen_write_right(&pen, style_in(shown, style), "#");
    }
}

static void draw_line(const struct table_row *shown, const struct layout *layout, struct pen pen)
{
    if (shown->selected)
        pen_fill(&pen, STYLE_SELECTED);
    for (size_t i = 0; i < layout->length; i++) {
        draw_cell(shown, layout->items[i].column, pen_take(&pen, layout->items[i].width));
        pen_take(&pen, 1);
    }
}

void table_draw_row(const struct context *context, const struct layout *layout,
                    const struct entry *entry, bool selected, struct pen pen)
{
    const struct view_options *options = &context->settings->options;
    struct table_row shown = {
        context,
        line_of_row(entry->row, context->result.grouping),
        options->tree ? &entry->branch : NULL,
        selected,
        .faint = entry->idle || entry->branch.context || (entry->row->exited && !options->totals),
    };
    draw_line(&shown, layout, pen);
}

void table_draw_unattributed(const struct context *context, const struct layout *layout,
                             struct pen pen)
{
    struct line line = line_of_unattributed(&context->result);
    draw_line(&(struct table_row){context, line, .faint = true}, layout, pen);
}

void table_draw_interrupts(const struct context *context, const struct layout *layout,
                           struct pen pen)
{
    enum { FAINT_BELOW_PERCENT = 1, LARGE_FROM_PERCENT = 10 };
    struct line line = line_of_interrupts(&context->result);
    double percent = column_cell(&context->settings->cpu, &line, context->result.snapshot->duration)
                         .value.number;
    draw_line(&(struct table_row){context, line, .faint = percent < FAINT_BELOW_PERCENT,
                                  .large = percent >= LARGE_FROM_PERCENT},
              layout, pen);
}

#include "tui/views/table_view.h"

#include <string.h>

#include "data/program_rules.h"
#include "tui/widgets/header.h"
#include "tui/widgets/profile_heading.h"
#include "tui/widgets/table.h"
#include "util/unicode.h"

void table_view_select(struct table_view *table, struct entity *entity)
{
    struct entity *old = table->selected;
    table->selected = entity ? entity_retain(entity) : NULL;
    entity_release(old);
    if (!entity)
        table->cursor = table->top = 0;
}

const struct entry *table_view_entry(const struct table_view *table)
{
    const struct result *result = &table->view.context->result;
    return table->cursor < result->length ? &result->entries[table->cursor] : NULL;
}

void table_view_select_row(struct table_view *table, long row)
{
    const struct result *result = &table->view.context->result;
    if (result->length == 0)
        return;
    table->cursor = (size_t)MAX(MIN(row, (long)result->length - 1), 0);
    table_view_select(table, result->entries[table->cursor].row->entity);
}

/* Intervals do not end exactly on time, so the last one counts if half of it lies in the span. */
static size_t intervals_in(const struct ring *ring, int64_t span)
{
    size_t count = 0;
    while (count < ring->length &&
           ring_offset(ring, count) + ring_at(ring, count)->duration / 2 < span)
        count++;
    return count;
}

/* The column only grows, since the table would otherwise shift whenever a row comes or goes. */
static void note_long_programs(struct table_view *table, const struct result *result)
{
    enum { ROWS_MAX = 20 };
    for (size_t i = 0; i < MIN(result->length, (size_t)ROWS_MAX); i++) {
        const struct entity *entity = result->entries[i].row->entity;
        /* A kernel thread has no command line, and its long name is not worth a column. */
        if (strlen(entity->program) > COMMAND_LENGTH_MAX &&
            (result->grouping == GROUP_PROGRAM ||
             (result->grouping == GROUP_PROCESS && *entity->cmdline)))
            table->program_width = MAX(table->program_width, unicode_width(entity->program, false));
    }
}

void table_view_refresh(struct table_view *table, struct target within)
{
    struct context *context = table->view.context;
    struct query query = view_query(context->settings);
    struct entity *wanted = table->selected;
    /* When the table changes from threads to processes, a thread's process becomes selected. */
    if (wanted && wanted->process && query.grouping == GROUP_PROCESS)
        wanted = wanted->process;
    history_cursor_follow(&context->time.shown, context->time.live, query.totals);
    const struct model *model = context_model(context);
    query.within = context->within = within;
    query.intervals = intervals_in(&model->ring, context->profile_span);
    query.folded = &table->folded;
    if (target_life(&(struct target){wanted, query.grouping, false}, model).state == TARGET_ALIVE)
        query.keep = wanted;
    query_run(model, &query, &context->result);
    note_long_programs(table, &context->result);
    layout_fit(&table->layout, context->settings, context_amounts(context), COLS,
               table->program_width);

    for (size_t i = 0; wanted && i < context->result.length; i++) {
        if (context->result.entries[i].row->entity->id == wanted->id) {
            table_view_select_row(table, (long)i);
            return;
        }
    }
    table->cursor = table->top = 0;
    /* In the past the selection is kept, since the next step in time may bring its row back. */
    if (!time_cursor_in_past(&context->time))
        table_view_select(table, NULL);
}

void table_view_fold(struct table_view *table, bool folded)
{
    const struct entry *entry = table_view_entry(table);
    if (!entry || !entry->branch.has_children)
        return;
    table_view_select(table, entry->row->entity);
    if (folded)
        map_put(&table->folded, entry->row->entity->id, table);
    else
        map_remove(&table->folded, entry->row->entity->id);
}

void table_view_sort_by(struct table_view *table, const struct column *column)
{
    struct context *context = table->view.context;
    const struct run_event *missing = column_missing_event(column, context_run(context));
    if (missing) {
        text_format(context->message, sizeof context->message, "Cannot sort by %s: %s.",
                    column->heading, missing->reason);
        return;
    }
    if (column->of_functions != grouping_is_functions(context->settings->options.grouping)) {
        text_format(context->message, sizeof context->message, "These rows have no column %s.",
                    column->heading);
        return;
    }
    if (columns_find(view_columns(context->settings), column->name) < 0)
        columns_insert(view_edit_columns(context->settings), column, PLACE_BY_KIND);
    view_sort_by(context->settings, column);
}

void table_view_sort_by_neighbour(struct table_view *table, bool to_left)
{
    struct view *settings = table->view.context->settings;
    const struct columns *columns = view_columns(settings);
    size_t at = (size_t)MAX(columns_find(columns, settings->sort.name), 0);
    for (size_t tried = 1; tried < columns->length; tried++) {
        at = (at + (to_left ? columns->length - 1 : 1)) % columns->length;
        const struct column *column = &columns->items[at];
        if (column->kind != COLUMN_HISTORY && column_is_shown(column, settings->options.grouping) &&
            (!column->extra || layout_has(&table->layout, column->name))) {
            view_sort_by(settings, column);
            return;
        }
    }
}

static void on_heading(void *self, struct click click)
{
    struct table_view *table = self;
    if ((size_t)click.argument < table->layout.length &&
        table->layout.items[click.argument].column->kind != COLUMN_HISTORY)
        table_view_sort_by(table, table->layout.items[click.argument].column);
}

static void on_row(void *self, struct click click)
{
    struct table_view *table = self;
    long row = (long)click.argument + click.y;
    if (row == (long)table->cursor && table->selected)
        table->wants_open = true;
    else
        table_view_select_row(table, row);
}

static void draw_headings(struct table_view *table, struct pen pen)
{
    const struct context *context = table->view.context;
    pen_fill(&pen, STYLE_HEADING);
    for (size_t i = 0; i < table->layout.length; i++) {
        const struct layout_column *placed = &table->layout.items[i];
        struct box box = {pen.y, pen.x, 1, placed->width + 1};
        click_map_add(context->clicks, (struct click_area){box, on_heading, table, (int)i});
        table_draw_heading(context, placed->column, pen_take(&pen, placed->width));
        pen_take(&pen, 1);
    }
}

static const char *why_empty(const struct context *context)
{
    const struct view_options *options = &context->settings->options;
    if (!context->result.snapshot)
        return "Counting...";
    if (grouping_is_functions(options->grouping))
        return "No function matches the filter.";
    if (!filter_is_empty(options->filter))
        return options->idle
                   ? "No task matches the filter. Esc clears it."
                   : "No task that ran matches the filter. Esc clears it, and i lists idle tasks.";
    if (context->result.snapshot->process_counts.processes == 0)
        return "No process to count yet.";
    return options->idle || time_cursor_in_past(&context->time)
               ? "Nothing ran in this interval."
               : "Nothing ran in this interval. Press i to list idle tasks.";
}

static void scroll_to_cursor(struct table_view *table, size_t length, size_t page)
{
    table->top = MIN(MIN(table->top, length > page ? length - page : 0), table->cursor);
    if (table->cursor >= table->top + page)
        table->top = table->cursor + 1 - page;
}

void table_view_draw_rows(struct table_view *table, struct box box)
{
    const struct context *context = table->view.context;
    const struct result *result = &context->result;
    table->box = box;
    layout_fit(&table->layout, context->settings, context_amounts(context), COLS,
               table->program_width);
    bool functions = result->snapshot && grouping_is_functions(result->grouping);
    if (functions) {
        profile_heading_draw(context, &box);
        profile_hint_draw(context, &box);
    }
    if (box.height < 1 || (functions && profile_absence_draw(context, box)))
        return;
    if (box.height >= 2)
        draw_headings(table, pen_take_line(context->terminal, &box));
    /* The work that belongs to no row keeps its place below the rows, however they scroll. */
    bool unattributed = result->snapshot && result->shows_unattributed && box.height >= 2;
    bool interrupts = result->shows_interrupts && box.height >= 2 + unattributed;
    size_t page = (size_t)(box.height - unattributed - interrupts);
    table->view.stack->page = (int)page;
    scroll_to_cursor(table, result->length, page);

    int rows = (int)MIN(result->length - table->top, page);
    for (int line = 0; line < rows; line++) {
        size_t row = table->top + (size_t)line;
        table_draw_row(context, &table->layout, &result->entries[row], row == table->cursor,
                       pen_in(context->terminal, box, line));
    }
    if (unattributed)
        table_draw_unattributed(context, &table->layout, pen_in(context->terminal, box, rows));
    if (interrupts)
        table_draw_interrupts(context, &table->layout,
                              pen_in(context->terminal, box, rows + unattributed));
    if (result->length == 0 && !unattributed) {
        struct pen pen = pen_in(context->terminal, box, box.height > 1);
        pen.x = MAX((COLS - (int)strlen(why_empty(context))) / 2, 0);
        pen_write(&pen, STYLE_FAINT, why_empty(context));
    }
    click_map_add(context->clicks,
                  (struct click_area){box_take_lines(&box, rows), on_row, table, (int)table->top});
}

static void draw(void *self, struct box box)
{
    struct table_view *table = self;
    header_draw(table->view.context, &box);
    table_view_draw_rows(table, box);
}

static void move_by(void *self, int rows)
{
    struct table_view *table = self;
    table_view_select_row(table, (long)table->cursor + rows);
}

static bool handle_key(void *self, int key)
{
    struct table_view *table = self;
    char *filter = table->view.context->settings->options.filter;
    if (key != KEY_ESCAPE)
        return false;
    if (*filter)
        *filter = '\0';
    else
        table_view_select(table, NULL);
    return true;
}

const struct view_ops table_view_ops = {LEVEL_TABLE, .opaque = true, .draw = draw,
                                        .move_by = move_by, .key = handle_key};

/* --format table: writes records as text tables, for people to read. */
#include <limits.h>

#include "output/report/page_writer_text.h"
#include "util/unicode.h"
#include "view/column_layout.h"
#include "view/profile_format.h"
#include "view/sparkline.h"

struct table {
    const struct record *record;
    struct layout layout;
    struct group_cache group_cache; /* empty unless the rows are groups and show a history */
};

static enum amounts amounts_of(const struct record *record)
{
    return record->view->options.totals ? AMOUNTS_EXACT_TOTALS : AMOUNTS_RATES;
}

/* User and system time are in the rows. The other parts are named if they show in the figure. */
static void add_machine(struct buffer *out, const struct machine_load *machine)
{
    struct cpu_ticks sum = machine_load_sum(machine);
    if (cpu_ticks_total(&sum) == 0)
        return;
    buffer_format(out, ", machine %.0f%% busy", 100 - cpu_ticks_percent(&sum, CPU_IDLE));
    bool any = false;
    for (enum cpu_state state = CPU_IRQ; state < CPU_IDLE; state++) {
        double percent = cpu_ticks_percent(&sum, state);
        if (percent >= 1)
            buffer_format(out, "%s%.0f%% %s", any ? ", " : " (", percent, cpu_state_name(state));
        any |= percent >= 1;
    }
    buffer_add(out, any ? ")" : "");
}

static void add_title(struct buffer *out, const struct record *record)
{
    const struct run *run = record->model->run;
    const struct snapshot *snapshot = record->result->snapshot;
    char text[NOTICE_SIZE];
    clock_format_local(text, snapshot->time);
    buffer_format(out, "%s  ", text);
    unicode_fit(out, run->host, INT_MAX / 2, record->view->options.ascii);
    buffer_format(out, "  engine %s%s, %s, %s %.3fs", run->engine,
                  run->fallback[0] ? " (no bpf)" : "", run_levels(run),
                  record->view->options.totals ? "summary of" : "interval",
                  clock_seconds(snapshot->duration));
    for (size_t i = 0; i < run->event_count; i++) {
        const struct run_event *event = &run->events[i];
        format_event(text, sizeof text, event);
        if (!event->quality && (event->bound_to[0] || event->cache[0]))
            buffer_format(out, ", %s", text);
    }
    if (run->polling[0])
        buffer_add(out, ", polling /proc");
    add_machine(out, &snapshot->machine);
    format_losses(text, sizeof text, snapshot);
    buffer_format(out, "%s%s\n", text[0] ? "; " : "", text);
}

static void add_profile(struct buffer *out, const struct record *record)
{
    char text[PROFILE_TEXT_SIZE];
    format_result_profile(text, record->result);
    unicode_fit(out, text, INT_MAX / 2, record->view->options.ascii);
    buffer_add(out, "\n");
}

/* The last column is neither cut nor padded. */
static void add_left_aligned(struct buffer *out, const char *text, int width, bool last, bool ascii)
{
    int used = unicode_fit(out, text, last ? INT_MAX / 2 : width, ascii);
    buffer_format(out, "%*s", last ? 0 : width - used, "");
}

static void add_headings(struct buffer *out, const struct record *record,
                         const struct layout *layout)
{
    bool color = record->view->options.color;
    buffer_add(out, color ? "\033[1m" : "");
    for (size_t i = 0; i < layout->length; i++) {
        const struct layout_column *placed = &layout->items[i];
        char heading[NAME_SIZE];
        format_heading(heading, placed->column, amounts_of(record), record->result->grouping);
        buffer_add(out, i ? " " : "");
        if (column_is_left_aligned(placed->column))
            add_left_aligned(out, heading, placed->width, i + 1 == layout->length, true);
        else
            buffer_format(out, "%*s", placed->width, heading);
    }
    buffer_add(out, color ? "\033[0m\n" : "\n");
}

static void add_history(struct buffer *out, const struct table *table, const struct line *line,
                        int width)
{
    const struct record *record = table->record;
    const struct view *view = record->view;
    const struct column *column = view_history_column(view);
    if (!line->row && line->counts != record->result->total) {
        buffer_format(out, "%*s", width, "-");
        return;
    }
    struct target target = {.entity = line->row ? line->row->entity : NULL,
                            .grouping = view->options.grouping};
    struct metric_history history = column_history(column, target);
    history.group_cache = line->row ? &table->group_cache : NULL;
    struct sparkline sparkline;
    char text[SPARKLINE_TEXT_SIZE];
    if (grouping_is_functions(line->grouping))
        sparkline_fill_function(&sparkline, record->result, target.entity, (size_t)width);
    else
        sparkline_fill(&sparkline, record->model, history, (size_t)width,
                       sparkline_min_scale(column));
    sparkline_text(text, &sparkline, 0, 1, view->options.ascii);
    buffer_add(out, text);
}

static void add_line(struct buffer *out, const struct table *table, struct line line)
{
    const struct record *record = table->record;
    const struct layout *layout = &table->layout;
    const struct view_options *options = &record->view->options;
    const struct snapshot *snapshot = record->result->snapshot;
    for (size_t i = 0; i < layout->length; i++) {
        const struct column *column = layout->items[i].column;
        int width = layout->items[i].width;
        buffer_add(out, i ? " " : "");
        if (column->kind == COLUMN_HISTORY) {
            add_history(out, table, &line, width);
        } else if (column_is_topdown(column)) {
            char text[TOPDOWN_BAR_MAX + 1];
            if (column->kind == COLUMN_TOPDOWN)
                format_bar(text, column, &line, width);
            else
                format_cell(text, column, &line, snapshot, amounts_of(record));
            add_left_aligned(out, text, width, i + 1 == layout->length, true);
        } else if (column_is_text(column)) {
            const char *text = column_cell(column, &line, snapshot->duration).text;
            if (column->kind == COLUMN_COMMAND && line.row)
                text = view_name(record->view, column, line.row->entity);
            add_left_aligned(out, *text ? text : "-", width, i + 1 == layout->length,
                             options->ascii);
        } else {
            char text[FORMAT_SIZE];
            format_cell(text, column, &line, snapshot, amounts_of(record));
            buffer_format(out, "%*s", width, text);
        }
    }
    buffer_add(out, line.row && line.row->exited ? " (exited)\n" : "\n");
}

static void add_lines(struct buffer *out, const struct table *table)
{
    const struct result *result = table->record->result;
    const struct view *view = table->record->view;
    for (size_t i = 0; i < result->length; i++)
        add_line(out, table, line_of_row(result->entries[i].row, result->grouping));
    /* A total can be recognised only by its label, which goes in the command column. */
    if (columns_find(view_columns(view), "command") < 0)
        return;
    if (result->shows_unattributed)
        add_line(out, table, line_of_unattributed(result));
    if (view->options.totals)
        add_line(out, table, line_of_total(result));
    /* This comes after the total, which does not include it. */
    if (result->shows_interrupts)
        add_line(out, table, line_of_interrupts(result));
}

static void write_record(struct buffer *out, const struct record *record)
{
    enum grouping grouping = record->result->grouping;
    struct table table = {.record = record};
    layout_unbounded(&table.layout, record->view, amounts_of(record));
    const struct layout_column *history = layout_find(&table.layout, COLUMN_HISTORY);
    if (history && grouping_is_sums(grouping))
        group_cache_make(&table.group_cache, &record->model->ring, grouping,
                         (size_t)history->width);
    buffer_add(out, record->first ? "" : "\n");
    add_title(out, record);
    if (grouping_is_functions(grouping))
        add_profile(out, record);
    add_headings(out, record, &table.layout);
    add_lines(out, &table);
    group_cache_free(&table.group_cache);
}

const struct output_format output_format_table = {"table", MEDIUM_TABLE, write_record,
                                                  .page_writer = &page_writer_text};

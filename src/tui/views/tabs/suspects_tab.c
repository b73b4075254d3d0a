#include "tui/views/tabs/suspects_tab.h"

#include "tui/widgets/chart.h"
#include "tui/widgets/gains.h"

static const struct column *slowdown_column(const struct open_row *row)
{
    const struct suspect_search *search = &row->search;
    bool ipc = search->slowdown.found ? search->slowdown.kind == SLOWDOWN_IPC : search->ipc_steady;
    return view_gauge(row->view.context->settings, ipc ? "ipc" : "wait_percent");
}

/* How long before the time that is shown a point's interval began. */
static int64_t began_ago(const struct open_row *row, size_t point)
{
    const struct ring *ring = &context_model(row->view.context)->ring;
    size_t age = row->search.slowdown.points[point].age;
    return ring_offset(ring, age) + ring_at(ring, age)->duration;
}

static void write_change(struct pen *pen, const struct column *column, struct value from,
                         struct value to)
{
    char before[FORMAT_SIZE];
    char after[FORMAT_SIZE];
    const char *unit = column->unit == UNIT_PERCENT ? "%" : "";
    format_value(before, column->unit, from);
    format_value(after, column->unit, to);
    pen_format(pen, STYLE_PLAIN, "from %s%s to %s%s", before, unit, after, unit);
}

static void write_onset(const struct open_row *row, struct pen *pen, const char *wait)
{
    const struct slowdown *slowdown = &row->search.slowdown;
    const struct snapshot *onset =
        ring_at(&context_model(row->view.context)->ring, slowdown->points[slowdown->onset].age);
    char time[CLOCK_TEXT_SIZE];
    clock_format_local(time, onset->time - onset->duration);
    pen_format(pen, STYLE_STRONG, "%s at %s", slowdown->kind == SLOWDOWN_IPC ? "IPC fell" : wait,
               time);
}

static void draw_slowdown(const struct open_row *row, struct pen pen)
{
    const struct slowdown *slowdown = &row->search.slowdown;
    write_onset(row, &pen, "Wait for a CPU rose");
    pen_write(&pen, STYLE_PLAIN, ", ");
    write_change(&pen, slowdown_column(row), slowdown->usual, slowdown->during);
    size_t last = slowdown->points[slowdown->end].age;
    int64_t length = began_ago(row, slowdown->onset) -
                     ring_offset(&context_model(row->view.context)->ring, last);
    char text[FORMAT_SIZE];
    format_duration(text, length);
    pen_format(&pen, STYLE_PLAIN, ", for %s%s.", text, last == 0 ? " so far" : "");
}

static const char *why_no_slowdown(const struct open_row *row)
{
    const struct suspect_search *search = &row->search;
    if (grouping_is_cpus(open_row_target(row)->grouping))
        return "A CPU has no suspects. Open one of its processes.";
    if (search->ipc_steady)
        return search->slowdown.enough_data ? "No fall of its IPC or rise of its wait stands out."
                                            : "No fall of its IPC stands out.";
    return search->slowdown.enough_data
               ? "No rise of its wait for a CPU stands out."
               : "Too early to tell: that takes 8 intervals in which it was busy.";
}

static void on_suspect(void *self, struct click click)
{
    struct open_row *row = self;
    if ((size_t)click.argument < row->search.length)
        open_row_enter_suspect(row, (size_t)click.argument);
}

static void write_suspect(struct open_row *row, struct pen *pen, size_t index)
{
    char name[TARGET_NAME_SIZE];
    const struct suspect *suspect = &row->search.suspects[index];
    int from = pen->x;
    open_row_format_name(name, &suspect->target);
    pen_write(pen, STYLE_WARNING, name);
    click_map_add(row->view.context->clicks,
                  (struct click_area){pen_span(pen, from), on_suspect, row, (int)index});
    pen_format(pen, STYLE_PLAIN, ", correlation %.2f", suspect->correlation);
}

void suspects_tab_draw_brief(struct open_row *row, struct pen pen)
{
    const struct suspect_search *search = &row->search;
    if (!search->slowdown.found)
        return;
    pen_label(&pen, search->length ? "Suspect" : "Slowed");
    if (search->length > 0) {
        write_suspect(row, &pen, 0);
        pen_separate(&pen);
    }
    write_onset(row, &pen, "Wait rose");
}

static void draw_suspects(struct open_row *row, struct box *rest)
{
    const struct context *context = row->view.context;
    const struct suspect_search *search = &row->search;
    struct pen pen = pen_take_line(context->terminal, rest);
    const char *nobody =
        context_run(context)->partial_scope
            ? "No other process of those counted clearly rose with it. Not all are counted."
            : "No other process clearly rose with it.";
    pen_write(&pen, STYLE_FAINT,
              search->length ? "What rose with it. This is a correlation, and no proof of cause:"
                             : nobody);
    for (size_t i = 0; i < search->length; i++) {
        const struct suspect *suspect = &search->suspects[i];
        pen = pen_take_line(context->terminal, rest);
        pen_format(&pen, STYLE_PLAIN, "%2zu. ", i + 1);
        write_suspect(row, &pen, i);
        pen_write(&pen, STYLE_PLAIN, suspect->cause == CAUSE_MISSES ? ": misses/s " : ": CPU ");
        write_change(&pen, view_gauge(row->view.context->settings, suspect_column(suspect)),
                     suspect->usual, suspect->during);
    }
}

static void draw_gains(const struct open_row *row, struct box *rest)
{
    enum { GAINS_SHOWN = 3 };
    const struct function_gains *gains = &row->gains;
    struct terminal *terminal = row->view.context->terminal;
    if (!gains->compared)
        return;
    struct pen pen = pen_take_line(terminal, rest);
    pen_write(&pen, STYLE_FAINT,
              gains->gained ? "Its own functions that gained, against the time before:"
                            : "None of its own functions clearly gained against the time before.");
    for (size_t i = 0; i < MIN(gains->gained, (size_t)GAINS_SHOWN); i++) {
        pen = pen_take_line(terminal, rest);
        pen_take(&pen, 4);
        gains_write(&pen, gains, i);
    }
}

/* Draws the open row's chart above the first suspect's, on one time axis. */
static void draw_charts(struct open_row *row, struct box box)
{
    const struct suspect_search *search = &row->search;
    char name[TARGET_NAME_SIZE];
    struct chart chart = {*open_row_target(row), slowdown_column(row), name,
                          .shares_axis = search->length > 0, .zoomed_out = row->zoomed_out};
    if (search->slowdown.found) {
        chart.slowdown_began = began_ago(row, search->slowdown.onset);
        chart.slowdown_ended = ring_offset(&context_model(row->view.context)->ring,
                                           search->slowdown.points[search->slowdown.end].age);
    }
    open_row_format_name(name, &chart.target);
    box_take_lines(&box, box.height > 10);
    chart_draw(row->view.context, &chart,
               box_take_lines(&box, search->length ? (box.height - 1) / 2 : MIN(box.height, 11)));
    if (search->length == 0)
        return;
    const struct suspect *first = &search->suspects[0];
    chart.target = first->target;
    chart.column = view_gauge(row->view.context->settings, suspect_column(first));
    chart.shares_axis = false;
    open_row_format_name(name, &chart.target);
    chart_draw(row->view.context, &chart, box);
}

static void draw(struct open_row *row, struct box box)
{
    struct pen pen = pen_take_line(row->view.context->terminal, &box);
    if (row->search.slowdown.found) {
        draw_slowdown(row, pen);
        draw_suspects(row, &box);
        draw_gains(row, &box);
    } else {
        pen_write(&pen, STYLE_FAINT, why_no_slowdown(row));
    }
    draw_charts(row, box);
}

static int height(const struct open_row *row, int available)
{
    (void)row;
    (void)available;
    return 22;
}

const struct tab suspects_tab = {"Suspects", "Show when the open row slowed down, and the suspects",
                                 draw, height};

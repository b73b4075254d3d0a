/* When the open row slowed down, and who else got busier then. */
#include "tui/parts.h"
#include "util/text.h"

static const struct column *slowdown_column(const struct dashboard *dashboard)
{
    const struct suspect_search *search = &dashboard->search;
    bool ipc = search->slowdown.found ? search->slowdown.kind == SLOWDOWN_IPC : search->ipc_steady;
    return view_gauge(dashboard->view, ipc ? "ipc" : "wait_percent");
}

/* How long before the moment that is shown the interval of a point began. */
static int64_t began_ago(const struct dashboard *dashboard, size_t point)
{
    const struct ring *ring = &shown_model(dashboard)->ring;
    size_t age = dashboard->search.slowdown.points[point].age;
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

static void write_onset(const struct dashboard *dashboard, struct pen *pen, const char *wait)
{
    const struct slowdown *slowdown = &dashboard->search.slowdown;
    const struct snapshot *onset =
        ring_at(&shown_model(dashboard)->ring, slowdown->points[slowdown->onset].age);
    char time[CLOCK_TEXT_SIZE];
    clock_format_local(time, onset->time - onset->duration);
    pen_format(pen, STYLE_STRONG, "%s at %s", slowdown->kind == SLOWDOWN_IPC ? "IPC fell" : wait,
               time);
}

static void draw_symptom(const struct dashboard *dashboard, struct pen pen)
{
    const struct slowdown *slowdown = &dashboard->search.slowdown;
    write_onset(dashboard, &pen, "Wait for a CPU rose");
    pen_write(&pen, STYLE_PLAIN, ", ");
    write_change(&pen, slowdown_column(dashboard), slowdown->usual, slowdown->during);
    size_t last = slowdown->points[slowdown->end].age;
    int64_t length =
        began_ago(dashboard, slowdown->onset) - ring_offset(&shown_model(dashboard)->ring, last);
    char text[FORMAT_SIZE];
    format_span(text, length);
    pen_format(&pen, STYLE_PLAIN, ", for %s%s.", text, last == 0 ? " so far" : "");
}

static const char *why_nothing(const struct dashboard *dashboard)
{
    const struct suspect_search *search = &dashboard->search;
    if (opened_target(dashboard)->grouping == GROUP_CPU)
        return "A CPU has no suspects. Open one of its processes.";
    if (search->ipc_steady)
        return search->slowdown.judged ? "No fall of its IPC or rise of its wait stands out."
                                       : "No fall of its IPC stands out.";
    return search->slowdown.judged
               ? "No rise of its wait for a CPU stands out."
               : "Too early to tell: that takes 8 intervals in which it was busy.";
}

static void on_suspect(struct dashboard *dashboard, struct click click)
{
    if ((size_t)click.argument < dashboard->search.length)
        trail_open_suspect(dashboard, (size_t)click.argument);
}

static void write_suspect(struct dashboard *dashboard, struct pen *pen, size_t index)
{
    char name[2 * NAME_SIZE];
    const struct suspect *suspect = &dashboard->search.suspects[index];
    int from = pen->x;
    pane_name(name, sizeof name, &suspect->target);
    pen_write(pen, STYLE_WARNING, name);
    mouse_offer(dashboard, (struct box){pen->y, from, 1, pen->x - from}, on_suspect, (int)index);
    pen_format(pen, STYLE_PLAIN, ", correlation %.2f", suspect->correlation);
}

void verdict_draw_brief(struct dashboard *dashboard, struct pen pen)
{
    const struct suspect_search *search = &dashboard->search;
    if (!search->slowdown.found)
        return;
    struct pen label = pen_take(&pen, LABEL_WIDTH);
    pen_write(&label, STYLE_FAINT, search->length ? "Suspect" : "Slowed");
    if (search->length > 0) {
        write_suspect(dashboard, &pen, 0);
        pen_separate(&pen);
    }
    write_onset(dashboard, &pen, "Wait rose");
}

static void draw_suspects(struct dashboard *dashboard, struct box *rest)
{
    struct terminal *terminal = &dashboard->terminal;
    const struct suspect_search *search = &dashboard->search;
    struct pen pen = pen_in(terminal, box_take_lines(rest, 1), 0);
    const char *nobody =
        dashboard->live->run->narrow
            ? "No other process of those counted clearly rose with it. Not all are counted."
            : "No other process clearly rose with it.";
    pen_write(&pen, STYLE_FAINT,
              search->length ? "What rose with it. This is a correlation, and no proof of cause:"
                             : nobody);
    for (size_t i = 0; i < search->length; i++) {
        const struct suspect *suspect = &search->suspects[i];
        pen = pen_in(terminal, box_take_lines(rest, 1), 0);
        pen_format(&pen, STYLE_PLAIN, "%2zu. ", i + 1);
        write_suspect(dashboard, &pen, i);
        pen_write(&pen, STYLE_PLAIN, suspect->cause == CAUSE_MISSES ? ": misses/s " : ": CPU ");
        write_change(&pen, view_gauge(dashboard->view, suspect_column(suspect)), suspect->usual,
                     suspect->during);
    }
}

/* One above the other, on one axis of time. */
static void draw_curves(struct dashboard *dashboard, struct box box)
{
    const struct suspect_search *search = &dashboard->search;
    char name[2 * NAME_SIZE];
    struct chart chart = {*opened_target(dashboard), slowdown_column(dashboard), name,
                          .shares_axis = search->length > 0};
    if (search->slowdown.found) {
        chart.episode_began = began_ago(dashboard, search->slowdown.onset);
        chart.episode_ended = ring_offset(&shown_model(dashboard)->ring,
                                          search->slowdown.points[search->slowdown.end].age);
    }
    pane_name(name, sizeof name, &chart.target);
    box_take_lines(&box, box.height > 10);
    chart_draw(dashboard, &chart,
               box_take_lines(&box, search->length ? (box.height - 1) / 2 : MIN(box.height, 11)));
    if (search->length == 0)
        return;
    const struct suspect *first = &search->suspects[0];
    chart.target = first->target;
    chart.column = view_gauge(dashboard->view, suspect_column(first));
    chart.shares_axis = false;
    pane_name(name, sizeof name, &chart.target);
    chart_draw(dashboard, &chart, box);
}

void verdict_draw(struct dashboard *dashboard, struct box box)
{
    struct pen pen = pen_in(&dashboard->terminal, box_take_lines(&box, 1), 0);
    dashboard->suspects_shown = true;
    if (dashboard->search.slowdown.found) {
        draw_symptom(dashboard, pen);
        draw_suspects(dashboard, &box);
    } else {
        pen_write(&pen, STYLE_FAINT, why_nothing(dashboard));
    }
    draw_curves(dashboard, box);
}

/* The exact counts of the open row, each with what it is worth. */
#include "tui/parts.h"

static void draw_count(const struct run_event *event, struct count count, struct pen pen)
{
    enum { NAME_WIDTH = 32, NUMBER_WIDTH = 19, QUALITY_WIDTH = 25 };
    char text[2 * NAME_SIZE];
    bool known = quality_known(count.quality);
    struct pen name =
        pen_take(&pen, MIN(MAX(pen_room(&pen) / 3, pen_room(&pen) - NUMBER_WIDTH - QUALITY_WIDTH),
                           (int)NAME_WIDTH));
    struct pen number = pen_take(&pen, NUMBER_WIDTH);
    format_event(text, sizeof text, event);
    pen_write(&name, known ? STYLE_PLAIN : STYLE_FAINT, text);
    format_exact(text, count.value);
    pen_write_right(&number, known ? STYLE_STRONG : STYLE_FAINT, known ? text : "-");
    pen_write(&pen, STYLE_FAINT, known && event->in_nanoseconds ? " ns  " : "     ");
    format_quality(text, sizeof text, count.quality);
    pen_write(&pen, known && count.quality ? STYLE_WARNING : STYLE_FAINT, text);
}

/* What cannot be counted at all comes last, and so is the first to go. */
static void draw_list(struct dashboard *dashboard, const struct count *counts,
                      struct event_mask listed, struct box box)
{
    const struct run *run = shown_model(dashboard)->run;
    int line = 0;
    int hidden = (int)event_mask_count(listed) - box.height;
    for (int missing = 0; missing <= 1; missing++)
        for (size_t i = 0; i < run->event_count; i++)
            if (event_mask_has(listed, i) && (run->events[i].quality != 0) == missing &&
                line < box.height - (hidden > 0))
                draw_count(&run->events[i], counts[i], pen_in(&dashboard->terminal, box, line++));
    struct pen pen = pen_in(&dashboard->terminal, box, line);
    if (hidden > 0)
        pen_format(&pen, STYLE_FAINT, "%d more, in a taller window", hidden + 1);
}

void counts_draw(struct dashboard *dashboard, struct box box)
{
    const struct model *model = shown_model(dashboard);
    const struct target *target = opened_target(dashboard);
    const struct snapshot *snapshot = dashboard->result.snapshot;
    struct event_mask listed = view_detail(dashboard->view).events;
    char duration[CLOCK_TEXT_SIZE];
    box_take_lines(&box, box.height > (int)event_mask_count(listed) + 1);
    struct pen pen = pen_in(&dashboard->terminal, box_take_lines(&box, 1), 0);
    clock_format_duration(duration, snapshot->duration);
    pen_format(&pen, STYLE_STRONG, "Counted in %s", duration);
    pen_rule(&pen);

    struct target_counts work;
    result_sum(&dashboard->result, target, model->run, &work);
    if (work.found || target_life(target, model).stage == STAGE_ALIVE) {
        draw_list(dashboard, work.counts, listed, box);
        return;
    }
    pen = pen_in(&dashboard->terminal, box, 0);
    pen_write(&pen, STYLE_FAINT, "It was not alive then.");
}

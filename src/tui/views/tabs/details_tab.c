/* The tab that says who the open row is, and lists its exact counts with their quality. */
#include "data/time_parts.h"
#include "tui/views/tabs/tab_list.h"
#include "tui/widgets/task_details.h"

static void draw_count(const struct run_event *event, struct count count, struct pen pen)
{
    enum { NAME_WIDTH = 32, NUMBER_WIDTH = 19, QUALITY_WIDTH = 25 };
    char text[2 * NAME_SIZE];
    bool known = quality_known(count.quality);
    struct pen name =
        pen_take(&pen, MIN(MAX(pen_width(&pen) / 3, pen_width(&pen) - NUMBER_WIDTH - QUALITY_WIDTH),
                           (int)NAME_WIDTH));
    struct pen number = pen_take(&pen, NUMBER_WIDTH);
    format_event(text, sizeof text, event);
    pen_write(&name, known ? STYLE_PLAIN : STYLE_FAINT, text);
    format_exact(text, count.value);
    pen_write_right(&number, known ? STYLE_STRONG : STYLE_FAINT, known ? text : "-");
    pen_write(&pen, STYLE_FAINT, known && event->in_nanoseconds ? " ns  " : "     ");
    if (count.quality == 0 && run_event_is_sampled(event))
        text_copy(text, sizeof text, "sampled");
    else
        format_quality(text, sizeof text, count.quality);
    pen_write(&pen, known && count.quality ? STYLE_WARNING : STYLE_FAINT, text);
}

/* Events that cannot be counted come last, so a short window leaves them out first. */
static void draw_list(const struct context *context, const struct count *counts,
                      struct event_mask listed, struct box box)
{
    const struct run *run = context_model(context)->run;
    int line = 0;
    int hidden = (int)event_mask_count(listed) - box.height;
    for (int missing = 0; missing <= 1; missing++)
        for (size_t i = 0; i < run->event_count; i++)
            if (event_mask_has(listed, i) && (run->events[i].quality != 0) == missing &&
                line < box.height - (hidden > 0))
                draw_count(&run->events[i], counts[i], pen_in(context->terminal, box, line++));
    struct pen pen = pen_in(context->terminal, box, line);
    if (hidden > 0)
        pen_format(&pen, STYLE_FAINT, "%d more, in a taller window", hidden + 1);
}

static void draw(struct open_row *row, struct box box)
{
    const struct context *context = row->view.context;
    const struct model *model = context_model(context);
    const struct target *target = open_row_target(row);
    const struct snapshot *snapshot = context->result.snapshot;
    struct event_mask listed = view_detail(context->settings).events;
    char duration[CLOCK_TEXT_SIZE];
    task_details_draw(context, target, &box, false);
    box_take_lines(&box, box.height > (int)event_mask_count(listed) + 1);
    struct pen pen = pen_take_line(context->terminal, &box);
    clock_format_duration(duration, snapshot->duration);
    pen_format(&pen, STYLE_STRONG, "Counted in %s", duration);
    pen_rule(&pen);

    struct target_counts work;
    result_sum(&context->result, target, model->run, &work);
    if (work.found || target_life(target, model).state == TARGET_ALIVE) {
        draw_list(context, work.counts, listed, box);
        return;
    }
    pen = pen_in(context->terminal, box, 0);
    pen_write(&pen, STYLE_FAINT, "It was not alive then.");
}

static int height(const struct open_row *row, int available)
{
    enum { DETAIL_LINES = 8 };
    (void)available;
    return DETAIL_LINES + 1 +
           (int)event_mask_count(view_detail(row->view.context->settings).events);
}

const struct tab details_tab = {"Details", "Show the open row's details and exact counts", draw,
                                height};

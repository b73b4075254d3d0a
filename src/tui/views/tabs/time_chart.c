#include "tui/views/tabs/time_chart.h"

#include "model/target_quota.h"
#include "tui/widgets/stacked_chart.h"
#include "view/quota_format.h"

static void write_state(struct pen *pen, const struct target *target, const struct model *model)
{
    static const char *const names[] = {[STATE_UNKNOWN] = "-",
                                        [STATE_SLEEPING] = "sleeping (S)",
                                        [STATE_STOPPED] = "stopped (T)",
                                        [STATE_RUNNABLE] = "runnable (R)",
                                        [STATE_BLOCKED] = "in uninterruptible sleep (D)"};
    struct life life = target_life(target, model);
    struct target_counts sum;
    target_sum(target, model->run, ring_at(&model->ring, 0), &sum);
    bool is_one_thread =
        target->grouping == GROUP_THREAD || (life.last && !life.was_split && !target->subtree);
    if (life.state != TARGET_ALIVE && !(target->subtree && sum.found))
        pen_write(pen, STYLE_PLAIN, life.state == TARGET_EXITED ? "exited" : "not started yet");
    else if (!sum.found)
        pen_write(pen, STYLE_PLAIN, target->entity->outside ? "-" : "idle");
    else
        pen_format(pen, sum.state == STATE_BLOCKED ? STYLE_WARNING : STYLE_PLAIN, "%s%s",
                   sum.state > STATE_SLEEPING && !is_one_thread ? "a thread is " : "",
                   names[sum.state]);
}

static void write_quota(struct pen *pen, const struct target *target, const struct model *model)
{
    char text[NOTICE_SIZE];
    const struct quota *quota = target_quota(target, ring_at(&model->ring, 0));
    if (!quota)
        return;
    format_quota(text, sizeof text, quota);
    pen_label(pen, "Quota");
    pen_write_ends(pen, STYLE_PLAIN, text);
}

bool time_chart_draw(const struct open_row *row, struct box box)
{
    const struct context *context = row->view.context;
    const struct model *model = context_model(context);
    const struct columns *columns = &context->settings->columns;
    const struct target *target = open_row_target(row);
    if (columns_find(columns, "user_percent") < 0 || columns_find(columns, "system_percent") < 0)
        return false;
    if (!grouping_is_cpus(target->grouping) && model->ring.length > 0) {
        struct pen pen = pen_take_line(context->terminal, &box);
        pen_label(&pen, "State");
        write_state(&pen, target, model);
        /* The line is taken without a quota too, so that the chart does not move. */
        pen = pen_take_line(context->terminal, &box);
        write_quota(&pen, target, model);
    }
    stacked_chart_draw(context, &(struct chart){*target, .zoomed_out = row->zoomed_out}, box);
    return true;
}

#include "tui/views/tabs/topdown_charts.h"

#include <string.h>

#include "tui/widgets/chart.h"

enum { CHART_WIDTH_MIN = 16, GAP = 2 };

static const struct column *find_topdown_column(const struct context *context)
{
    const struct columns *columns = &context->settings->columns;
    for (size_t i = 0; i < columns->length; i++)
        if (column_is_topdown(&columns->items[i]) &&
            !column_missing_event(&columns->items[i], context_run(context)))
            return &columns->items[i];
    return NULL;
}

/* It takes the same lines whatever it says, so that the charts below do not move. */
static void draw_sentence(const struct open_row *row, const struct column *column, struct box *rest)
{
    enum { ONE_LINE_WIDTH = 160 };
    const struct context *context = row->view.context;
    char sentence[TOPDOWN_SENTENCE_SIZE];
    struct target_counts work;
    result_sum(&context->result, open_row_target(row), context_run(context), &work);
    struct topdown topdown = topdown_compute(&column->topdown, work.counts);
    if (!quality_known(topdown.quality))
        text_copy(sentence, sizeof sentence,
                  work.counts[EVENT_TASK_CLOCK].value > 0
                      ? "Its slots were not counted at this time."
                      : "It did not run at this time.");
    else if (topdown.quality & QUALITY_IMPLAUSIBLE)
        text_copy(sentence, sizeof sentence,
                  "Its counters contradict each other. `pmctop doctor --verify` checks them.");
    else
        topdown_sentence(sentence, &topdown);

    struct box box = box_take_lines(rest, rest->width >= ONE_LINE_WIDTH ? 1 : 2);
    const char *text = sentence;
    for (int line = 0; line < box.height; line++) {
        struct pen pen = pen_in(context->terminal, box, line);
        int length = (int)strlen(text);
        const char *blank = length > box.width ? memrchr(text, ' ', (size_t)box.width + 1) : NULL;
        length = blank ? (int)(blank - text) : length;
        int finding = line == 0 && strchr(text, ':') ? MIN((int)strcspn(text, ":") + 1, length) : 0;
        pen_format(&pen, STYLE_STRONG, "%.*s", finding, text);
        pen_format(&pen, STYLE_PLAIN, "%.*s", length - finding, text + finding);
        text += length + (blank != NULL);
    }
}

bool topdown_charts_draw(const struct open_row *row, struct box box)
{
    static const struct {
        enum share share;
        const char *name;
    } charts[] = {{SHARE_FRONTEND, "front end"},
                  {SHARE_SPECULATION, "bad speculation"},
                  {SHARE_BACKEND, "back end"},
                  {SHARE_RETIRING, "retiring"}};
    const struct context *context = row->view.context;
    const struct columns *available = &context->settings->available;
    const struct column *topdown = find_topdown_column(context);
    if (!topdown)
        return false;
    draw_sentence(row, topdown, &box);
    int count = MIN((int)COUNT_OF(charts), MAX((box.width + GAP) / (CHART_WIDTH_MIN + GAP), 1));
    int width = (box.width + GAP) / count - GAP; /* the same for all, and so is their time axis */
    for (int i = 0; i < count; i++) {
        int index = columns_find(available, topdown_formula_name(charts[i].share));
        struct box place = box_take_cells(&box, width);
        box_take_cells(&box, GAP);
        if (index >= 0)
            chart_draw(context,
                       &(struct chart){*open_row_target(row), &available->items[index],
                                       width >= 2 * CHART_WIDTH_MIN + 4 ? charts[i].name : NULL,
                                       .zoomed_out = row->zoomed_out, .least_top = 100},
                       place);
    }
    return true;
}

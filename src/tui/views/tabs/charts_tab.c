/* The open row's first tab: up to three charts, above a short form of its details and suspects. */
#include <string.h>

#include "tui/views/tabs/suspects_tab.h"
#include "tui/views/tabs/time_chart.h"
#include "tui/views/tabs/topdown_charts.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/task_details.h"

enum { CHARTS_MAX = 3, CHART_WIDTH_MIN = 24, GAP = 2, BRIEF_LINES = 4 };

/*
 * Prefers the sort column, the stalls if the screen has them, IPC and misses. Others replace a
 * duplicate or what is not counted.
 */
static int choose_columns(const struct open_row *row, const struct column *chosen[CHARTS_MAX])
{
    static const char *const names[] = {"frontend_percent",     "backend_percent", "ipc",
                                        "cache_misses_per_sec", "cpu_percent",     "wait_percent",
                                        "page_faults_per_sec"};
    const struct view *settings = row->view.context->settings;
    int count = 0;
    for (size_t i = 0; i <= COUNT_OF(names) && count < CHARTS_MAX; i++) {
        if (i > 0 && columns_find(&settings->available, names[i - 1]) < 0)
            continue;
        const struct column *column = i == 0 ? &settings->sort : view_gauge(settings, names[i - 1]);
        if ((count == 0 || strcmp(chosen[0]->name, column->name) != 0) &&
            column_is_number(column) && column_suits(column, open_row_target(row)->grouping) &&
            view_is_counting(settings, column, context_run(row->view.context)))
            chosen[count++] = column;
    }
    return count;
}

static void draw_charts(const struct open_row *row, struct box charts)
{
    const struct context *context = row->view.context;
    const struct column *columns[CHARTS_MAX];
    int fitting = MAX((charts.width + GAP) / (CHART_WIDTH_MIN + GAP), 1);
    int count = MIN(choose_columns(row, columns), fitting);
    for (int i = 0; i < count; i++) {
        struct chart chart = {*open_row_target(row), columns[i], .zoomed_out = row->zoomed_out};
        int width = (charts.width + GAP) / (count - i) - GAP;
        chart_draw(context, &chart, box_take_cells(&charts, width));
        box_take_cells(&charts, GAP);
    }
}

static void draw(struct open_row *row, struct box box)
{
    const struct context *context = row->view.context;
    bool brief = !row->overview && box.height >= BRIEF_LINES + 5;
    struct box charts = box_take_lines(&box, box.height - (brief ? BRIEF_LINES : 0));
    if (!topdown_charts_draw(row, charts) && !time_chart_draw(row, charts))
        draw_charts(row, charts);
    if (!brief)
        return;
    task_details_draw(context, open_row_target(row), &box, true);
    suspects_tab_draw_brief(row, pen_in(context->terminal, box, 0));
}

static int height(const struct open_row *row, int available)
{
    (void)row;
    return MIN(available - TABLE_HEIGHT_MIN, MAX(available * 3 / 5, 13));
}

const struct tab charts_tab = {"Charts", "Show the open row's charts", draw, height};

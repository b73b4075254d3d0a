#include "tui/dashboard.h"

#include <stdlib.h>

#include "tui/keys.h"
#include "tui/widgets/status_line.h"
#include "tui/widgets/title_bar.h"
#include "util/alloc.h"

enum { WHEEL_ROWS = 3 };

/* A key waits no longer than this for the reading of a recording's timeline. */
#define TIMELINE_READ_TIME (8 * MILLISECOND)

bool dashboard_check(struct error *error)
{
    return terminal_check(error);
}

static struct tui_view new_view(struct dashboard *dashboard, const struct view_ops *ops)
{
    return (struct tui_view){ops, &dashboard->context, &dashboard->stack};
}

struct dashboard *dashboard_open(struct view *view, const struct dashboard_data *data,
                                 struct error *error)
{
    struct dashboard *dashboard = xcalloc(1, sizeof *dashboard);
    if (!terminal_open(&dashboard->terminal, view->options.ascii, view->options.color,
                       !view->options.no_mouse, error)) {
        free(dashboard);
        return NULL;
    }
    dashboard->context = (struct context){&dashboard->terminal,
                                          &dashboard->clicks,
                                          view,
                                          data->recorded,
                                          data->facts,
                                          .time = {data->model, .window = data->window},
                                          .profile_span = PROFILE_SPAN_DEFAULT,
                                          .interval = data->interval};
    dashboard->timeline.context = &dashboard->context;
    dashboard->table.view = new_view(dashboard, &table_view_ops);
    dashboard->row.view = new_view(dashboard, &row_view_ops);
    dashboard->flame.view = new_view(dashboard, &flame_view_ops);
    dashboard->function.view = new_view(dashboard, &function_view_ops);
    dashboard->help.view = new_view(dashboard, &help_view_ops);
    dashboard->menu.view = new_view(dashboard, &menu_view_ops);
    dashboard->prompt.view = new_view(dashboard, &prompt_view_ops);
    dashboard->row.table = dashboard->menu.table = &dashboard->table;
    dashboard->flame.row = dashboard->function.row = &dashboard->row;
    dashboard->help.list_keys = keys_list;
    view_stack_push(&dashboard->table.view);
    if (data->window)
        time_cursor_start(&dashboard->context.time, data->first);
    dashboard->stale = data->window != NULL;
    return dashboard;
}

void dashboard_close(struct dashboard *dashboard)
{
    terminal_close(&dashboard->terminal);
    open_row_return_to(&dashboard->row, 0);
    suspect_search_clear(&dashboard->row.search);
    function_gains_free(&dashboard->row.gains);
    flame_view_free(&dashboard->flame);
    function_parts_free(&dashboard->function.parts);
    entity_release(dashboard->table.selected);
    map_free(&dashboard->table.folded, NULL);
    result_free(&dashboard->context.result);
    history_cursor_free(&dashboard->context.time.shown);
    recording_timeline_free(&dashboard->timeline.whole);
    free(dashboard);
}

/* The entities of one run mean nothing in another, which may also lack counts for each CPU. */
static void forget_run(struct dashboard *dashboard)
{
    struct view_options *options = &dashboard->context.settings->options;
    open_row_return_to(&dashboard->row, 0);
    table_view_select(&dashboard->table, NULL);
    if (grouping_is_cpus(options->grouping) && !context_run(&dashboard->context)->per_cpu)
        options->grouping = GROUP_PROCESS;
}

void dashboard_update(struct dashboard *dashboard)
{
    if (dashboard->context.time.run_changed)
        forget_run(dashboard);
    dashboard->context.time.run_changed = dashboard->stale = false;
    cost_meter_update(&dashboard->context.cost, &dashboard->context.time.live->ring);
    open_row_refresh(&dashboard->row);
    flame_view_refresh(&dashboard->flame);
    function_view_refresh(&dashboard->function);
}

void dashboard_restart(struct dashboard *dashboard)
{
    forget_run(dashboard);
    history_cursor_free(&dashboard->context.time.shown);
    dashboard->context.cost = (struct cost_meter){0};
    dashboard->stale = true;
}

void dashboard_end(struct dashboard *dashboard, const char *why, bool totals)
{
    struct context *context = &dashboard->context;
    text_copy(context->ending, sizeof context->ending, why);
    context->time.totals = totals ? &context->settings->options.totals : NULL;
    context->settings->options.totals |= totals && !time_cursor_in_past(&context->time);
    dashboard_update(dashboard);
}

void dashboard_set_silence(struct dashboard *dashboard, int64_t silence)
{
    dashboard->context.silence = silence;
}

void dashboard_say(struct dashboard *dashboard, const char *text)
{
    context_say(&dashboard->context, text);
}

void dashboard_play(struct dashboard *dashboard)
{
    dashboard->stale |= time_cursor_play(&dashboard->context.time);
    timeline_bar_read(&dashboard->timeline, TIMELINE_READ_TIME);
}

int dashboard_play_timeout_ms(const struct dashboard *dashboard)
{
    return timeline_bar_is_reading(&dashboard->timeline)
               ? 0
               : time_cursor_timeout_ms(&dashboard->context.time);
}

static void press_key(struct dashboard *dashboard, int key)
{
    context_say(&dashboard->context, "");
    /* Steps in time need no rows, so holding such a key down costs only one query per frame. */
    if (dashboard->stale && !keys_steps_in_time(key))
        dashboard_update(dashboard);
    dashboard->stale |= keys_handle(dashboard, key);
}

static void click_at(struct dashboard *dashboard, int y, int x)
{
    const struct click_area *area = click_map_find(&dashboard->clicks, y, x);
    if (!area)
        return;
    context_say(&dashboard->context, "");
    if (dashboard->stale)
        dashboard_update(dashboard);
    if (area->handle) {
        area->handle(area->owner, (struct click){area->argument, y - area->box.y, x - area->box.x});
    } else {
        /* Confirm an open prompt first, or it would take the key for text. */
        if (view_stack_has(&dashboard->prompt.view))
            press_key(dashboard, KEY_ENTER);
        press_key(dashboard, area->argument);
    }
    if (dashboard->table.wants_open)
        open_row_enter_selected(&dashboard->row);
    dashboard->table.wants_open = false;
    dashboard->stale = true;
}

static void turn_wheel(struct dashboard *dashboard, bool up)
{
    if (dashboard->stale)
        dashboard_update(dashboard);
    struct tui_view *view = view_stack_scrollable(&dashboard->stack);
    if (view->ops->scroll_by)
        view->ops->scroll_by(view, up ? -WHEEL_ROWS : WHEEL_ROWS);
    for (int i = 0; i < WHEEL_ROWS && !view->ops->scroll_by; i++)
        press_key(dashboard, up ? KEY_UP : KEY_DOWN);
}

static void read_mouse(struct dashboard *dashboard)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return;
    /* Curses reports a press and a release that arrive together as a click. */
    if (event.bstate &
        (BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED | BUTTON1_TRIPLE_CLICKED))
        click_at(dashboard, event.y, event.x);
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        turn_wheel(dashboard, event.bstate & BUTTON4_PRESSED);
}

void dashboard_read_keys(struct dashboard *dashboard)
{
    /* Standard input is readable, so having no bytes means that it has ended for good. */
    if (!terminal_has_input()) {
        dashboard->quit = true;
        return;
    }
    if (!dashboard->context.recorded)
        cost_meter_skip(&dashboard->context.cost, &dashboard->context.time.live->ring);
    /* Endless input must not keep the main loop from its other work. */
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + 100 * MILLISECOND;
    for (int key; !dashboard->quit && (key = terminal_read_key(&dashboard->terminal)) != ERR;) {
        if (key == KEY_MOUSE)
            read_mouse(dashboard);
        else if (key != KEY_RESIZE)
            press_key(dashboard, key);
        if (clock_read(CLOCK_MONOTONIC) > deadline && terminal_has_input())
            return;
    }
}

struct dashboard_request dashboard_take_request(struct dashboard *dashboard)
{
    const struct context *context = &dashboard->context;
    const struct open_row *row = &dashboard->row;
    const struct target *open = open_row_target(row);
    struct dashboard_request request = {context->interval,
                                        view_detail(context->settings),
                                        time_cursor_in_past(&context->time),
                                        dashboard->save,
                                        dashboard->quit,
                                        .saved_table = NULL};
    if (dashboard->save_view)
        request.saved_table = open ? &row->path[0].before.options : &context->settings->options;
    request.detail.cgroups |= open && grouping_uses_cgroups(row->path[0].before.options.grouping);
    request.detail.titles = open ? TITLES_OF_ALL : request.detail.titles;
    request.detail.focus = open && grouping_is_tasks(open->grouping) ? open->entity->pid : 0;
    /* A look at the functions must not make the engine attach its counters anew. */
    if (row->lists_functions) {
        request.detail.threads = row->members.options.grouping == GROUP_THREAD;
        request.detail.events =
            event_mask_or(request.detail.events, row->members.sort.metric.events);
    }
    if (!context->settings->options.profile && !context->recorded)
        request.detail.profile = open_row_sampling(row);
    dashboard->save = dashboard->save_view = false;
    return request;
}

/* Takes lines from the bottom of `rest`. A short window gets fewer of these lines. */
static void draw_status_and_timelines(struct dashboard *dashboard, struct box *rest)
{
    const struct context *context = &dashboard->context;
    bool filtering =
        view_stack_has(&dashboard->prompt.view) && dashboard->prompt.kind == PROMPT_FILTER;
    const char *label = view_stack_has(&dashboard->flame.view) ? "Search" : "Filter";
    if (LINES >= 8)
        status_line_draw(context, open_row_target(&dashboard->row), filtering ? NULL : label,
                         pen_at(context->terminal, --rest->height));
    bool has_more = time_cursor_has_more(&context->time);
    if (LINES >= 10 && has_more)
        timeline_bar_draw_whole(&dashboard->timeline, pen_at(context->terminal, --rest->height));
    if (LINES >= (has_more ? 16 : time_cursor_in_past(&context->time) ? 10 : 20))
        timeline_bar_draw(&dashboard->timeline, pen_at(context->terminal, --rest->height));
}

/* Every frame is drawn whole. Curses sends the terminal only what differs from the last. */
void dashboard_draw(struct dashboard *dashboard)
{
    if (dashboard->stale)
        dashboard_update(dashboard);
    if (!terminal_begin_frame(&dashboard->terminal))
        return;
    struct tui_view *top = view_stack_top(&dashboard->stack);
    struct box rest = {0, 0, LINES, COLS};
    struct pen last_line = pen_at(&dashboard->terminal, LINES >= 4 ? --rest.height : -1);
    dashboard->clicks.length = 0;
    if (!top->ops->full_screen) {
        draw_status_and_timelines(dashboard, &rest);
        title_bar_draw(&dashboard->context, &rest);
    }
    if (top->ops->draw_last_line)
        top->ops->draw_last_line(top, last_line);
    else
        keys_draw_bar(dashboard, last_line);
    view_stack_draw(&dashboard->stack, rest);
    terminal_end_frame(&dashboard->terminal);
}

bool dashboard_has_terminal(const struct dashboard *dashboard)
{
    return dashboard->terminal.tty.modes_set;
}

bool dashboard_is_blocked(const struct dashboard *dashboard)
{
    return dashboard->terminal.tty.modes_set && dashboard->terminal.tty.blocked;
}

void dashboard_suspend(struct dashboard *dashboard)
{
    terminal_suspend(&dashboard->terminal);
}

void dashboard_resize(struct dashboard *dashboard)
{
    /* A slow terminal can delay the next frame, and the buttons of the last one have moved. */
    dashboard->clicks.length = 0;
    terminal_resize();
}

void dashboard_list_keys(void (*take)(void *context, const char *keys, const char *help),
                         void *context)
{
    keys_list(take, context);
}

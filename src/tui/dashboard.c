#include "tui/dashboard.h"

#include <stdlib.h>

#include "tui/keys.h"
#include "tui/parts.h"
#include "util/alloc.h"
#include "util/text.h"

bool dashboard_check(struct error *error)
{
    return terminal_check(error);
}

struct dashboard *dashboard_open(struct view *view, const struct dashboard_feed *feed,
                                 struct error *error)
{
    struct dashboard *dashboard = xcalloc(1, sizeof *dashboard);
    if (!dashboard) {
        error_no_memory(error);
        return NULL;
    }
    if (!terminal_open(&dashboard->terminal, view->options.ascii, view->options.color,
                       !view->options.no_mouse, error)) {
        free(dashboard);
        return NULL;
    }
    dashboard->view = view;
    dashboard->live = feed->model;
    dashboard->interval = feed->interval;
    dashboard->recorded = feed->recorded;
    dashboard->player.window = feed->window;
    if (feed->window)
        player_start(dashboard, feed->first);
    return dashboard;
}

void dashboard_close(struct dashboard *dashboard)
{
    terminal_close(&dashboard->terminal);
    trail_return_to(dashboard, 0);
    entity_release(dashboard->selected);
    result_free(&dashboard->result);
    suspect_search_clear(&dashboard->search);
    history_cursor_free(&dashboard->moment);
    map_free(&dashboard->folded, NULL);
    free(dashboard);
}

void dashboard_update(struct dashboard *dashboard)
{
    selection_refresh(dashboard);
}

void dashboard_restart(struct dashboard *dashboard)
{
    trail_return_to(dashboard, 0);
    selection_set(dashboard, NULL);
    history_cursor_free(&dashboard->moment);
    if (dashboard->view->options.grouping == GROUP_CPU && !dashboard->live->run->per_cpu)
        dashboard->view->options.grouping = GROUP_PROCESS;
    dashboard->stale = true;
}

void dashboard_end(struct dashboard *dashboard, const char *why, bool totals)
{
    text_copy(dashboard->ending, sizeof dashboard->ending, why);
    dashboard->ends_in_totals = totals;
    dashboard->view->options.totals |= totals && !shows_past(dashboard);
    selection_refresh(dashboard);
}

void dashboard_set_silence(struct dashboard *dashboard, int64_t silence)
{
    dashboard->silence = silence;
}

void dashboard_say(struct dashboard *dashboard, const char *text)
{
    text_copy(dashboard->message, sizeof dashboard->message, text);
}

void dashboard_read_keys(struct dashboard *dashboard)
{
    /* It is readable, so with nothing to read it has ended for good. */
    if (!terminal_has_input()) {
        dashboard->quit = true;
        return;
    }
    /* Input without end must not keep the main loop from its other work. */
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + 100 * MILLISECOND;
    for (int key; !dashboard->quit && (key = terminal_read_key(&dashboard->terminal)) != ERR;) {
        if (key == KEY_MOUSE)
            mouse_handle(dashboard);
        else
            keys_handle(dashboard, key);
        if (clock_read(CLOCK_MONOTONIC) > deadline && terminal_has_input())
            return;
    }
}

struct dashboard_request dashboard_take_request(struct dashboard *dashboard)
{
    const struct target *opened = opened_target(dashboard);
    struct sampling_detail detail = view_detail(dashboard->view);
    detail.cgroups |= opened && grouping_uses_cgroups(dashboard->trail[0].grouping);
    detail.focus = opened && grouping_is_tasks(opened->grouping) ? opened->entity->pid : 0;
    struct dashboard_request wish = {dashboard->interval, detail, shows_past(dashboard),
                                     dashboard->save, dashboard->quit};
    dashboard->save = false;
    return wish;
}

static void draw_body(struct dashboard *dashboard, struct box rest)
{
    enum { MENU_LEAST = 12 };
    title_draw(dashboard, &rest);
    struct box below_title = rest;
    (dashboard->depth > 0 ? pane_draw : header_draw)(dashboard, &rest);
    grid_draw(dashboard, rest);
    /* If it can, a menu leaves the headings in sight. */
    box_take_lines(&rest, 1);
    if (shows_menu(dashboard))
        menu_draw(dashboard, rest.height >= MENU_LEAST ? rest : below_title);
}

/* Every frame is drawn whole. Curses sends the terminal only what differs from the last. */
bool dashboard_draw(struct dashboard *dashboard)
{
    if (dashboard->stale)
        selection_refresh(dashboard);
    if (!terminal_begin_frame(&dashboard->terminal))
        return !dashboard->out_of_memory;
    struct box rest = {0, 0, LINES, COLS};
    dashboard->hotspot_count = 0;
    dashboard->suspects_shown = false;
    footer_draw(dashboard, &rest);
    (dashboard->mode == MODE_HELP ? help_draw : draw_body)(dashboard, rest);
    terminal_end_frame(&dashboard->terminal);
    return !dashboard->out_of_memory && !dashboard->terminal.scratch.failed;
}

bool dashboard_has_terminal(const struct dashboard *dashboard)
{
    return dashboard->terminal.tty.taken;
}

bool dashboard_is_blocked(const struct dashboard *dashboard)
{
    return dashboard->terminal.tty.taken && dashboard->terminal.tty.blocked;
}

void dashboard_suspend(struct dashboard *dashboard)
{
    terminal_suspend(&dashboard->terminal);
}

void dashboard_resize(void)
{
    terminal_resize();
}

void dashboard_list_keys(void (*take)(void *context, const char *keys, const char *help),
                         void *context)
{
    const struct action *action;
    for (size_t i = 0; (action = keys_action(i)); i++)
        if (action->help)
            take(context, action->keys_label ? action->keys_label : "", action->help);
}

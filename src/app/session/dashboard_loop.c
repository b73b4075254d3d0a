#include "app/session/dashboard_loop.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "app/record/history_save.h"
#include "app/record/view_save.h"
#include "app/session/warnings.h"
#include "tui/dashboard.h"
#include "util/alloc.h"
#include "util/debug_log.h"
#include "util/text.h"
#include "view/value_format.h"

enum outcome { GO_ON, QUIT, FAILED };
enum { WAIT_STOP, WAIT_SIGNALS, WAIT_KEYS, WAIT_TERMINAL, WAIT_SNAPSHOTS, WAITS };

/* With a shorter interval, one frame shows several new snapshots. */
#define FRAME_PERIOD_MIN (40 * MILLISECOND)

struct dashboard_loop {
    struct session *session;
    struct dashboard *dashboard;
    struct replay_window window; /* replaces the source in a windowed session */
    struct saver saver;
    bool was_disconnected;
    int64_t next_take; /* no snapshots are taken before this time, on the monotonic clock */
};

static void on_terminal_signal(const struct dashboard_loop *loop)
{
    if (signals_take(loop->session->terminal_signals).signal == SIGTSTP) {
        dashboard_suspend(loop->dashboard);
        signals_suspend();
    }
    dashboard_resize(loop->dashboard);
}

static const char *save_history(struct dashboard_loop *loop)
{
    const struct ring *ring = &loop->session->model.ring;
    struct run_header header;
    if (ring->length == 0)
        return "There is no history to save yet.";
    session_header(loop->session, &header);
    return saver_start(&loop->saver, history_save_new(ring, &header));
}

/* The interval of a recording, or of another machine, is not a choice made in the dashboard. */
static const char *save_view(struct dashboard_loop *loop, const struct view_options *table)
{
    struct session *session = loop->session;
    struct buffer text = {0};
    saved_view_format(&text, &session->defaults.saved, &session->view, table,
                      session->source->reader ? 0 : session->sampling.interval);
    return saver_start(&loop->saver, view_save_new(text));
}

/* Passes on to the source what the view needs now, and does what the keys asked for. */
static enum outcome follow_request(struct dashboard_loop *loop)
{
    struct session *session = loop->session;
    struct dashboard_request request = dashboard_take_request(loop->dashboard);
    session->sampling = (struct sampling_config){request.interval, request.detail};
    session->model.ring.held = request.holds_history;
    snapshot_source_configure(session->source, &session->sampling);
    if (request.save)
        dashboard_say(loop->dashboard, save_history(loop));
    if (request.saved_table)
        dashboard_say(loop->dashboard, save_view(loop, request.saved_table));
    return request.quit ? QUIT : GO_ON;
}

static enum outcome on_keys(struct dashboard_loop *loop)
{
    dashboard_read_keys(loop->dashboard);
    return follow_request(loop);
}

/* pmctop quits after the intervals of -n. Otherwise the dashboard stays, with the totals. */
static enum outcome on_end(const struct dashboard_loop *loop)
{
    struct session *session = loop->session;
    struct workload *workload = &session->workload;
    char why[NOTICE_SIZE] = "All counted processes have exited";
    if (workload_poll(workload))
        text_format(why, sizeof why, "%s ended with status %d", workload->argv[0],
                    workload->status);
    if (session->options->iterations)
        return QUIT;
    dashboard_end(loop->dashboard, session->source->reader ? "The recording has ended" : why, true);
    return GO_ON;
}

/* A new run starts a new history, unless it is of the same host after a lost connection. */
static void add_snapshot(const struct dashboard_loop *loop, struct snapshot *snapshot)
{
    struct session *session = loop->session;
    struct model *model = &session->model;
    const struct run *run = &session->source->header.run;
    warnings_give_new(run, snapshot, &session->warnings_given, debug_log);
    const struct snapshot *last = ring_at(&model->ring, 0);
    if (last && last->run_id != snapshot->run_id && session->options->host) {
        char gap[FORMAT_SIZE];
        char text[NOTICE_SIZE];
        format_duration(gap, MAX(snapshot->time - snapshot->duration - last->time, 0));
        text_format(text, sizeof text, "Connected again. The history has a gap of %s.", gap);
        dashboard_say(loop->dashboard, text);
    } else if (last && last->run_id != snapshot->run_id) {
        dashboard_restart(loop->dashboard);
        model_free(model);
        model_init(model, run, session->options->history, true);
    }
    model_add(model, snapshot);
}

static enum outcome on_snapshots(struct dashboard_loop *loop, struct error *error)
{
    enum { AT_ONCE = 512 };
    struct snapshot_source *source = loop->session->source;
    struct snapshot *snapshot;
    bool ok = true;
    for (int i = 0;
         i < AT_ONCE && (ok = snapshot_source_take(source, &snapshot, error)) && snapshot; i++)
        add_snapshot(loop, snapshot);
    /* A recording or another machine may have a backlog, which must be read without a pause. */
    if (!source->reader)
        loop->next_take = clock_read(CLOCK_MONOTONIC) + FRAME_PERIOD_MIN;
    dashboard_update(loop->dashboard);
    if (source->done)
        return ok ? on_end(loop) : FAILED;
    if (source->disconnected || loop->was_disconnected)
        dashboard_end(loop->dashboard, source->disconnected ? source->failure : "", false);
    loop->was_disconnected = source->disconnected;
    return GO_ON;
}

static enum outcome on_wakeup(struct dashboard_loop *loop, bool readable, struct error *error)
{
    const struct snapshot_source *source = loop->session->source;
    char result[NOTICE_SIZE];
    if (saver_take_result(&loop->saver, result))
        dashboard_say(loop->dashboard, result);
    if (loop->session->windowed) {
        dashboard_play(loop->dashboard);
        return error_pass(error, &loop->window.error) ? GO_ON : FAILED;
    }
    enum outcome outcome = readable || source->timeout_ms >= 0 ? on_snapshots(loop, error) : GO_ON;
    dashboard_set_silence(loop->dashboard, snapshot_source_silence(source));
    return outcome;
}

static int timeout_ms(const struct dashboard_loop *loop)
{
    enum { RECHECK_MS = 50 };
    const struct snapshot_source *source = loop->session->source;
    int timeout =
        loop->session->windowed ? dashboard_play_timeout_ms(loop->dashboard) : source->timeout_ms;
    /* No descriptor reports that a save has ended, or that the shell gave pmctop the terminal. */
    bool rechecks = loop->saver.job || !dashboard_has_terminal(loop->dashboard);
    return rechecks && (timeout < 0 || timeout > RECHECK_MS) ? RECHECK_MS : timeout;
}

/* Until the next snapshots may be taken, this waits for all that comes before them in `waits`. */
static int wait_for_input(const struct dashboard_loop *loop, struct pollfd waits[WAITS])
{
    int pause = (int)(MAX(loop->next_take - clock_read(CLOCK_MONOTONIC), 0) / MILLISECOND);
    int ready = pause > 0 ? poll(waits, WAIT_SNAPSHOTS, pause) : 0;
    return ready != 0 ? ready : poll(waits, WAITS, timeout_ms(loop));
}

static bool follow_input(struct dashboard_loop *loop, struct error *error)
{
    const struct session *session = loop->session;
    enum outcome outcome = GO_ON;
    for (;;) {
        if (outcome != FAILED)
            dashboard_draw(loop->dashboard);
        if (outcome != GO_ON)
            return outcome == QUIT;
        struct pollfd waits[WAITS] = {
            [WAIT_STOP] = {session->signal_thread.stop_fd, POLLIN, 0},
            [WAIT_SIGNALS] = {session->terminal_signals, POLLIN, 0},
            [WAIT_KEYS] = {dashboard_has_terminal(loop->dashboard) ? STDIN_FILENO : -1, POLLIN, 0},
            [WAIT_TERMINAL] = {STDOUT_FILENO, dashboard_is_blocked(loop->dashboard) ? POLLOUT : 0,
                               0},
            [WAIT_SNAPSHOTS] = {session->source->fd, POLLIN, 0},
        };
        if (wait_for_input(loop, waits) < 0 && errno != EINTR)
            return error_system(error, "cannot wait for input");
        /* The terminal can hang up without a signal. */
        if (waits[WAIT_STOP].revents || waits[WAIT_TERMINAL].revents & ~POLLOUT)
            return true;
        if (waits[WAIT_SIGNALS].revents)
            on_terminal_signal(loop);
        else if (waits[WAIT_KEYS].revents)
            outcome = on_keys(loop);
        if (outcome == GO_ON)
            outcome = on_wakeup(loop, waits[WAIT_SNAPSHOTS].revents, error);
    }
}

static bool open_window(struct dashboard_loop *loop, struct dashboard_data *shown,
                        struct error *error)
{
    struct session *session = loop->session;
    struct replay_window *window = shown->window = &loop->window;
    *window = (struct replay_window){session->source->reader, &session->model,
                                     &session->source->header, .reach = session->options->history};
    shown->first = replay_window_go_to_time(window, 0);
    return error_pass(error, &window->error) &&
           (shown->first || window->reading == READ_WAITING ||
            error_fail(error, "%s has no intervals to show", session->source->name));
}

static void restore_terminal(void *dashboard)
{
    dashboard_suspend(dashboard);
}

bool dashboard_loop_run(struct session *session, struct error *error)
{
    const struct snapshot_source *source = session->source;
    struct dashboard_loop loop = {.session = session};
    struct dashboard_data shown = {&session->model, session->sampling.interval,
                                   .recorded = source->reader ? &source->header : NULL,
                                   .facts = &source->header.machine};
    if (!workload_start(&session->workload, error) ||
        (session->windowed && !open_window(&loop, &shown, error)))
        return false;
    loop.dashboard = dashboard_open(&session->view, &shown, error);
    if (!loop.dashboard)
        return false;
    if (options_filter_warning(session->options))
        dashboard_say(loop.dashboard, options_filter_warning(session->options));
    if (*session->defaults.warning)
        dashboard_say(loop.dashboard, session->defaults.warning);
    /* The saved filter came after the source had started, and may need more from it. */
    if (session->defaults.saved.root)
        follow_request(&loop);
    signal_thread_set_terminal_hook(&session->signal_thread, restore_terminal, loop.dashboard);
    bool ok = session_drop_privilege(session, true, error) && follow_input(&loop, error);
    signal_thread_set_terminal_hook(&session->signal_thread, NULL, NULL);
    dashboard_close(loop.dashboard);
    saver_close(&loop.saver);
    return ok;
}

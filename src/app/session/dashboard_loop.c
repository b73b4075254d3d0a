/* The main thread's loop for the dashboard. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "app/record/history_saver.h"
#include "app/session/session.h"
#include "tui/dashboard.h"
#include "util/text.h"

enum outcome { GO_ON, QUIT, FAILED };
enum { WAIT_STOP, WAIT_SIGNALS, WAIT_SNAPSHOTS, WAIT_KEYS, WAIT_TERMINAL, WAITS };

struct live {
    struct session *session;
    struct dashboard *dashboard;
    struct replay_window window; /* in a windowed session, it takes the feed's place */
    struct saver saver;
    bool link_died;
};

static void on_terminal_signal(const struct live *live)
{
    if (signals_take(live->session->terminal_signals).signal == SIGTSTP) {
        dashboard_suspend(live->dashboard);
        signals_suspend();
    }
    dashboard_resize();
}

static enum outcome on_keys(struct live *live)
{
    struct session *session = live->session;
    dashboard_read_keys(live->dashboard);
    struct dashboard_request wish = dashboard_take_request(live->dashboard);
    session->pace = (struct sampling_config){wish.interval, wish.detail};
    session->model.ring.held = wish.holds_history;
    if (session->feed.sampler)
        sampler_configure(session->feed.sampler, &session->pace);
    if (wish.save) {
        struct run_header header;
        session_header(session, &header);
        dashboard_say(live->dashboard, saver_start(&live->saver, &session->model.ring, &header));
    }
    return wish.quit ? QUIT : GO_ON;
}

/* After -n intervals pmctop leaves. When what it counted has ended, it stays with the totals. */
static enum outcome on_end(const struct live *live)
{
    struct session *session = live->session;
    struct command *command = &session->command;
    char why[NOTICE_SIZE] = "All counted processes have exited";
    if (command_poll(command))
        text_format(why, sizeof why, "%s ended with status %d", command->words[0], command->status);
    if (session->options->iterations)
        return QUIT;
    dashboard_end(live->dashboard, session->feed.reader ? "The recording has ended" : why, true);
    return GO_ON;
}

/* The tasks of two runs have nothing in common, so a new one starts a new history. */
static bool add_snapshot(const struct live *live, struct snapshot *snapshot)
{
    struct model *model = &live->session->model;
    if (model->ring.length > 0 && ring_at(&model->ring, 0)->run_id != snapshot->run_id) {
        dashboard_restart(live->dashboard);
        model_free(model);
        if (!model_init(model, &live->session->feed.header.run, live->session->options->history,
                        true)) {
            snapshot_release(snapshot);
            return false;
        }
    }
    return model_add(model, snapshot);
}

static enum outcome on_snapshots(struct live *live, struct error *error)
{
    enum { AT_ONCE = 512 };
    struct feed *feed = &live->session->feed;
    struct snapshot *snapshot;
    bool sound = true;
    for (int taken = 0; taken < AT_ONCE && (sound = feed_take(feed, &snapshot, error)) && snapshot;
         taken++) {
        if (!add_snapshot(live, snapshot)) {
            error_no_memory(error);
            return FAILED;
        }
    }
    dashboard_update(live->dashboard);
    live->link_died = !sound && feed->remote.ended;
    if (live->link_died)
        dashboard_end(live->dashboard, error->message, false);
    else if (feed->done)
        return sound ? on_end(live) : FAILED;
    return GO_ON;
}

static enum outcome on_time(struct live *live, bool readable, struct error *error)
{
    struct feed *feed = &live->session->feed;
    char told[NOTICE_SIZE];
    if (saver_take_result(&live->saver, told))
        dashboard_say(live->dashboard, told);
    if (live->session->windowed) {
        dashboard_play(live->dashboard);
        return error_pass(error, &live->window.error) ? GO_ON : FAILED;
    }
    enum outcome outcome =
        !feed->done && (readable || feed->reader) ? on_snapshots(live, error) : GO_ON;
    int64_t age = clock_read(CLOCK_MONOTONIC) - feed->heard;
    dashboard_set_silence(live->dashboard, live->link_died ? age
                                           : feed->done    ? 0
                                                           : feed_silence(feed));
    return outcome;
}

static int feed_wait_ms(const struct live *live)
{
    enum { CLOCK_MS = 1000 };
    const struct feed *feed = &live->session->feed;
    if (live->session->windowed)
        return dashboard_play_timeout_ms(live->dashboard);
    if (feed->done)
        return live->link_died ? CLOCK_MS : -1;
    return feed_timeout_ms(feed);
}

/* No descriptor tells when a save ends, or when the shell gives pmctop the terminal. */
static int timeout_ms(const struct live *live)
{
    enum { LOOK_AGAIN_MS = 50 };
    bool looks = live->saver.saving || !dashboard_has_terminal(live->dashboard);
    /* As unsigned, -1 is the longest. */
    return (int)MIN((unsigned)feed_wait_ms(live), (unsigned)(looks ? LOOK_AGAIN_MS : -1));
}

static bool follow(struct live *live, struct error *error)
{
    const struct session *session = live->session;
    enum outcome outcome = GO_ON;
    for (;;) {
        if (outcome != FAILED && !dashboard_draw(live->dashboard))
            return error_no_memory(error);
        if (outcome != GO_ON)
            return outcome == QUIT;
        struct pollfd waits[WAITS] = {
            [WAIT_STOP] = {session->supervisor.stop, POLLIN, 0},
            [WAIT_SIGNALS] = {session->terminal_signals, POLLIN, 0},
            [WAIT_SNAPSHOTS] = {feed_fd(&session->feed), POLLIN, 0},
            [WAIT_KEYS] = {dashboard_has_terminal(live->dashboard) ? STDIN_FILENO : -1, POLLIN, 0},
            [WAIT_TERMINAL] = {STDOUT_FILENO, dashboard_is_blocked(live->dashboard) ? POLLOUT : 0,
                               0},
        };
        if (poll(waits, WAITS, timeout_ms(live)) < 0 && errno != EINTR)
            return error_system(error, "cannot wait for input");
        /* The terminal can hang up without a signal. */
        if (waits[WAIT_STOP].revents || waits[WAIT_TERMINAL].revents & ~POLLOUT)
            return true;
        if (waits[WAIT_SIGNALS].revents)
            on_terminal_signal(live);
        else if (waits[WAIT_KEYS].revents)
            outcome = on_keys(live);
        if (outcome == GO_ON)
            outcome = on_time(live, waits[WAIT_SNAPSHOTS].revents, error);
    }
}

static bool open_window(struct live *live, struct dashboard_feed *shown, struct error *error)
{
    struct session *session = live->session;
    struct replay_window *window = shown->window = &live->window;
    *window = (struct replay_window){session->feed.reader, &session->model, &session->feed.header,
                                     .reach = session->options->history};
    shown->first = replay_window_go_to_time(window, 0);
    return error_pass(error, &window->error) &&
           (shown->first || window->reading == READ_WAITING ||
            error_fail(error, "%s has no intervals to show", session->feed.name));
}

static void give_back_terminal(void *dashboard)
{
    dashboard_suspend(dashboard);
}

bool live_run(struct session *session, struct error *error)
{
    const struct feed *feed = &session->feed;
    struct live live = {.session = session};
    struct dashboard_feed shown = {&session->model, session->pace.interval,
                                   .recorded = feed->reader ? &feed->header : NULL};
    if (!command_release(&session->command, error) ||
        (session->windowed && !open_window(&live, &shown, error)))
        return false;
    live.dashboard = dashboard_open(&session->view, &shown, error);
    if (!live.dashboard)
        return false;
    supervisor_set_rescue(&session->supervisor, give_back_terminal, live.dashboard);
    bool done = session_drop_privilege(session, true, error) && follow(&live, error);
    supervisor_set_rescue(&session->supervisor, NULL, NULL);
    dashboard_close(live.dashboard);
    saver_close(&live.saver);
    return done;
}

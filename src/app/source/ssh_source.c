#include "app/source/ssh_source.h"

#include <stdlib.h>

#include "app/message.h"
#include "app/shell_quote.h"
#include "app/source/recording_source.h"
#include "app/source/ssh.h"
#include "util/alloc.h"
#include "util/debug_log.h"
#include "util/text.h"
#include "view/saved_view.h"

/* TCP may take hours to give up on a machine that has gone. */
#define SILENCE_MAX MINUTE

#define CONNECT_TIMEOUT (15 * SECOND)

/* A longer time between two reads means that pmctop was stopped, and ssh with it. */
#define READ_PAUSE_MAX (3 * SECOND)

/* The pause between two attempts to connect doubles, from the first of these to the second. */
#define PAUSE_MIN (500 * MILLISECOND)
#define PAUSE_MAX (8 * SECOND)

struct ssh_source {
    struct recording_source recording;
    struct ssh ssh;
    struct buffer command;
    bool has_snapshots;
    bool silence_reported;

    bool reconnects;
    bool may_end;         /* with -p, the remote pmctop ends when its processes have */
    int64_t attempt_time; /* of the latest or the next attempt, on the monotonic clock */
    int64_t pause;
    int64_t read_time;   /* of the latest read, likewise */
    int64_t resume_time; /* when pmctop last went on after a stop */
    uint64_t last_run;   /* the run and the time of the newest snapshot */
    int64_t last_time;
};

static void wait_to_reconnect(struct ssh_source *remote, const struct error *why)
{
    struct snapshot_source *source = &remote->recording.base;
    debug_log("%s", why->message);
    ssh_stop(&remote->ssh);
    remote->pause = source->disconnected ? MIN(2 * remote->pause, PAUSE_MAX) : PAUSE_MIN;
    remote->attempt_time = clock_read(CLOCK_MONOTONIC) + remote->pause;
    text_format(source->failure, sizeof source->failure, "Reconnecting: %s", why->message);
    source->disconnected = true;
    source->done = false;
    source->fd = -1;
    source->timeout_ms = (int)(PAUSE_MIN / MILLISECOND);
}

static void reconnect(struct ssh_source *remote)
{
    struct snapshot_source *source = &remote->recording.base;
    struct error why;
    source->fd = ssh_start(&remote->ssh, source->name, remote->command.data, false, &why);
    if (source->fd >= 0)
        reader_replace_stream(source->reader, source->fd);
    else
        wait_to_reconnect(remote, &why);
}

/* The intervals that nobody counted are marked as lost, so that totals across them are partial. */
static void note_gap(struct ssh_source *remote, struct snapshot *snapshot)
{
    int64_t gap = snapshot->time - snapshot->duration - remote->last_time;
    if (remote->last_time && snapshot->run_id != remote->last_run)
        snapshot->lost.snapshots +=
            (uint64_t)MAX(gap / MAX(remote->recording.base.header.interval, 1), 1);
    remote->last_run = snapshot->run_id;
    remote->last_time = snapshot->time;
}

/* Sets no error if the source is done for good, since the processes of -p are gone. */
static void explain_end(struct ssh_source *remote, struct error *why)
{
    struct snapshot_source *source = &remote->recording.base;
    bool is_regular = ssh_check_exit(&remote->ssh, !source->disconnected, why);
    if (remote->may_end &&
        (is_regular || (source->disconnected && ssh_got_through(&remote->ssh)))) {
        *why = (struct error){0};
        source->disconnected = false;
    } else if (is_regular) {
        error_fail(why, "pmctop on %s has ended", source->name);
    }
}

static bool has_timed_out(struct ssh_source *remote, int64_t now)
{
    if (now - remote->read_time > READ_PAUSE_MAX)
        remote->resume_time = now;
    remote->read_time = now;
    int64_t since =
        MAX(MAX(remote->recording.last_frame_time, remote->attempt_time), remote->resume_time);
    return now - since >= (remote->recording.base.disconnected ? CONNECT_TIMEOUT : SILENCE_MAX);
}

static void take_or_reconnect(struct ssh_source *remote, struct snapshot **snapshot)
{
    struct snapshot_source *source = &remote->recording.base;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    uint64_t frames = remote->recording.frames;
    struct error why = {0};
    if (source->fd < 0 && now >= remote->attempt_time)
        reconnect(remote);
    if (source->fd < 0)
        return;
    enum read_status progress = recording_source_read(&remote->recording, snapshot, &why);
    ssh_read_stderr(&remote->ssh);
    source->disconnected &= remote->recording.frames == frames;
    if (*snapshot)
        note_gap(remote, *snapshot);
    if (progress == READ_END)
        explain_end(remote, &why);
    else if (progress == READ_WAITING && has_timed_out(remote, now))
        error_fail(&why, "%s does not answer", source->name);
    if (why.kind)
        wait_to_reconnect(remote, &why);
}

static bool take(struct snapshot_source *source, struct snapshot **snapshot, struct error *error)
{
    struct ssh_source *remote = (struct ssh_source *)source;
    if (remote->reconnects) {
        take_or_reconnect(remote, snapshot);
        return true;
    }
    enum read_status progress = recording_source_read(&remote->recording, snapshot, error);
    ssh_read_stderr(&remote->ssh);
    source->disconnected = progress == READ_END && !ssh_check_exit(&remote->ssh, true, error);
    return progress != READ_FAILED && !source->disconnected;
}

static void close_source(struct snapshot_source *source)
{
    struct ssh_source *remote = (struct ssh_source *)source;
    reader_close(source->reader);
    ssh_stop(&remote->ssh);
    buffer_free(&remote->command);
    free(source);
}

static void finish(struct snapshot_source *source)
{
    source->done = true;
    if (!((struct ssh_source *)source)->has_snapshots)
        message("%s had not finished its first interval", source->name);
}

static bool start_time(struct snapshot_source *source, int64_t *start, struct error *error)
{
    struct period extent = {.start = *start};
    bool ok = reader_extent(source->reader, &extent, error);
    *start = extent.start;
    return ok;
}

static bool report_gaps(struct snapshot_source *source, const struct snapshot *snapshot,
                        struct error *error)
{
    struct ssh_source *remote = (struct ssh_source *)source;
    /* Whatever the login prints comes before the recording, and is not damage. */
    if (!remote->has_snapshots)
        remote->recording.reported = reader_damage(source->reader);
    remote->has_snapshots |= snapshot != NULL;
    recording_source_report_gaps(source, snapshot, error);
    if (source->done)
        return true;
    int64_t silence = recording_source_silence(source);
    if (remote->silence_reported != (silence > 0))
        message(silence ? "%s has fallen silent" : "%s is back", source->name);
    remote->silence_reported = silence > 0;
    return silence < SILENCE_MAX ||
           error_fail(error, "%s has been silent for a minute", source->name);
}

/* The formulas are evaluated here, so the other machine gets only the events that they need. */
static bool add_needed_events(struct buffer *command, const struct options *options,
                              struct setup *setup, struct error *error)
{
    struct view_options wanted = options->view;
    if (!wanted.screen)
        wanted.screen =
            section_text(config_find(&setup->config, SECTION_SETTINGS, ""), CONFIG_SCREEN);
    struct view *view = xcalloc(1, sizeof *view);
    setup->resolver.accepts_any_name = true;
    bool ok = view_init(view, &wanted, MEDIUM_DATA, &setup->registry, error);
    setup->resolver.accepts_any_name = false;
    if (ok && wanted.saved)
        saved_view_add_columns(wanted.saved, view, &setup->registry);
    struct sampling_detail detail = ok ? view_detail(view) : (struct sampling_detail){0};
    free(view);
    struct buffer list = {0};
    /* Only the other machine knows whether its CPU needs a screen's fallback columns. */
    const struct section *screen =
        wanted.screen ? config_find(&setup->config, SECTION_SCREEN, wanted.screen) : NULL;
    if (section_text(screen, CONFIG_FALLBACK) && !screen->custom &&
        (!wanted.columns || wanted.columns[0] == '+')) {
        buffer_format(command, " --screen %s", screen->name);
        buffer_add(&list, "+");
    }
    buffer_add(&list, detail.swap ? "swap" : "cpu");
    for (size_t i = EVENT_TASK_CLOCK + 1; i < setup->events.length; i++)
        if (event_mask_has(detail.events, i))
            buffer_format(&list, ",%s", setup->events.events[i].spec);
    buffer_add(command, " --columns");
    shell_quote_add(command, list.data);
    buffer_free(&list);
    return ok;
}

static bool start_ssh(struct ssh_source *remote, const struct options *options, struct setup *setup,
                      struct error *error)
{
    struct buffer *command = &remote->command;
    /* The other machine gets columns of counts, which it would refuse with -g function. */
    bool functions = grouping_is_functions(options->view.grouping);
    buffer_format(command, "%s record - --group-by %s%s",
                  options->remote_pmctop ? options->remote_pmctop : "pmctop",
                  functions ? "process" : grouping_name(options->view.grouping),
                  options->view.idle ? " --idle" : "");
    if (options->view.profile)
        buffer_add(command, " --profile");
    for (size_t i = 0; i < options->remote_option_count; i++) {
        buffer_format(command, " --%s", option_table[options->remote_options[i].id].name);
        if (options->remote_options[i].value)
            shell_quote_add(command, options->remote_options[i].value);
    }
    if (add_needed_events(command, options, setup, error))
        remote->recording.base.fd =
            ssh_start(&remote->ssh, options->host, command->data, true, error);
    return remote->recording.base.fd >= 0;
}

struct snapshot_source *ssh_source_open(const struct options *options, struct setup *setup,
                                        bool reconnects, struct error *error)
{
    static const struct snapshot_source_ops ops = {take,
                                                   close_source,
                                                   finish,
                                                   .start_time = start_time,
                                                   .silence = recording_source_silence,
                                                   .report_gaps = report_gaps};
    struct ssh_source *remote = xcalloc(1, sizeof *remote);
    struct snapshot_source *source = &remote->recording.base;
    enum read_status progress;
    recording_source_init(&remote->recording, &ops, options->host, options);
    remote->reconnects = reconnects;
    remote->may_end = options->given[OPTION_PID];
    if (start_ssh(remote, options, setup, error))
        source->reader = reader_open_descriptor(source->fd, true, source->name);
    while ((progress = recording_source_read_header(&remote->recording, error)) == READ_WAITING)
        ssh_read_stderr(&remote->ssh);
    if (progress == READ_DONE)
        return source;
    /* If the stream has simply ended, the status and messages of ssh give a better reason. */
    if (progress == READ_END)
        ssh_check_exit(&remote->ssh, false, error);
    close_source(source);
    return NULL;
}

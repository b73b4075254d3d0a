/* The main thread's loop without a dashboard: for text, a recording and the exporter. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "app/cmd/serve.h"
#include "app/message.h"
#include "app/record/recorder.h"
#include "app/session/session.h"
#include "app/session/warnings.h"
#include "util/file.h"

struct batch {
    struct session *session;
    struct recorder recorder;
    struct exporter exporter;
    struct output_file sink; /* its descriptor is -1 if no text is wanted */
    struct result result;
    struct buffer text;
    size_t records;
    unsigned warnings_told;
    int64_t stopped; /* when a signal ended the run, or 0 */
};

/* A command runs on whatever becomes of an output, so the other output goes on too. */
static bool survive_failure(struct session *session, const struct error *failure)
{
    if (!session->command.pid)
        return false;
    message("%s; that output has stopped", failure->message);
    session->failed = true;
    return true;
}

static bool record_snapshot(struct batch *batch, const struct snapshot *snapshot,
                            struct error *error)
{
    if (recorder_add(&batch->recorder, snapshot, error))
        return true;
    recorder_close(&batch->recorder, &(struct error){0});
    return survive_failure(batch->session, error);
}

static bool write_record(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    if (batch->sink.fd < 0 || batch->sink.closed || session->model.ring.length == 0)
        return true;
    struct query query = view_query(&session->view);
    if (!query_run(&session->model, &query, &batch->result))
        return error_no_memory(error);
    /* A file that was emptied needs its header again. */
    bool first =
        batch->records++ == 0 || (output_file_was_cut(&batch->sink) && batch->sink.size == 0);
    struct record record = {&session->model, &session->view, &batch->result, first};
    buffer_truncate(&batch->text, 0);
    session->options->format->write(&batch->text, &record);
    if (output_file_write(&batch->sink, &batch->text, session->supervisor.stop, error))
        return true;
    batch->sink.closed = true;
    return survive_failure(session, error);
}

/* Returns false if the run ends here and now. */
static bool on_stop(struct batch *batch)
{
    struct session *session = batch->session;
    batch->stopped = clock_read(CLOCK_MONOTONIC);
    /* The command has ended by now, and so its last interval is on its way. */
    if (session->command.pid)
        return true;
    feed_finish(&session->feed);
    return session->options->view.totals || session->options->record;
}

static bool take_snapshot(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    struct snapshot *snapshot;
    if (!feed_take(&session->feed, &snapshot, error))
        return false;
    if (!snapshot)
        return feed_tell_of_gaps(&session->feed, NULL, error) &&
               recorder_beat(&batch->recorder, error);
    warnings_give_new(&session->feed.header.run, snapshot, &batch->warnings_told);
    snapshot->interrupted |= session->supervisor.signalled;
    if (!feed_tell_of_gaps(&session->feed, snapshot, error) ||
        !record_snapshot(batch, snapshot, error)) {
        snapshot_release(snapshot);
        return false;
    }
    return (model_add(&session->model, snapshot) || error_no_memory(error)) &&
           exporter_add(&batch->exporter, error) &&
           (session->options->view.totals || write_record(batch, error));
}

/* What was counted before a link died is still summed up. */
static bool finish(struct batch *batch, bool sound, struct error *error)
{
    struct session *session = batch->session;
    struct error later;
    if (sound && batch->exporter.http && !batch->stopped)
        message("the processes of -p have exited; --name would follow their restarts");
    if (session->options->view.totals && (sound || session->feed.remote.ended) &&
        !write_record(batch, sound ? error : &later))
        return false;
    return sound && (session->model.ring.length > 0 || batch->stopped || !session->feed.reader ||
                     error_fail(error, "%s has no intervals to show", session->feed.name));
}

static int timeout_ms(const struct batch *batch)
{
    enum { STIR_MS = 250, LAST_SNAPSHOT_SECONDS = 10 };
    const struct http *http = batch->exporter.http;
    /* As unsigned, -1 is the longest. */
    unsigned timeout = MIN((unsigned)feed_timeout_ms(&batch->session->feed),
                           (unsigned)recorder_timeout_ms(&batch->recorder));
    if (http)
        timeout = MIN(timeout, (unsigned)http_timeout_ms(http));
    /* The last snapshot can take a while, and the supervisor must not take this for blocked. */
    if (batch->stopped &&
        clock_read(CLOCK_MONOTONIC) - batch->stopped < LAST_SNAPSHOT_SECONDS * SECOND)
        timeout = MIN(timeout, (unsigned)STIR_MS);
    return (int)timeout;
}

/* The sink whose reader can go away: standard output, or the file of -o. */
static struct output_file *watched_sink(struct batch *batch)
{
    return batch->recorder.encoder && !batch->recorder.to_file ? &batch->recorder.sink
                                                               : &batch->sink;
}

/* Without a command, the run ends with the first output that closes; with one, with the last. */
static bool is_wanted(const struct batch *batch)
{
    const struct recorder *recorder = &batch->recorder;
    if (!batch->session->command.pid)
        return !batch->sink.closed && !recorder->sink.closed;
    return (batch->sink.fd >= 0 && !batch->sink.closed) ||
           (recorder->encoder && !recorder->sink.closed);
}

static bool follow(struct batch *batch, struct error *error)
{
    enum { WAIT_STOP, WAIT_SNAPSHOTS, WAIT_READER, WAIT_HTTP, WAITS };
    struct session *session = batch->session;
    struct http *http = batch->exporter.http;
    while (is_wanted(batch)) {
        struct output_file *watched = watched_sink(batch);
        struct pollfd waits[WAITS] = {
            [WAIT_STOP] = {batch->stopped ? -1 : session->supervisor.stop, POLLIN, 0},
            [WAIT_SNAPSHOTS] = {feed_fd(&session->feed), POLLIN, 0},
            [WAIT_READER] = {.fd = watched->closed ? -1 : watched->fd},
            [WAIT_HTTP] = {http ? http_fd(http) : -1, POLLIN, 0},
        };
        if (poll(waits, WAITS, timeout_ms(batch)) < 0 && errno != EINTR)
            return error_system(error, "cannot wait for samples");
        watched->closed |= waits[WAIT_READER].revents != 0;
        if (waits[WAIT_STOP].revents && !on_stop(batch))
            return true;
        bool sound = take_snapshot(batch, error);
        if (!sound || session->feed.done)
            return finish(batch, sound, error);
        if (http)
            http_run(http);
    }
    session->unwanted = true;
    return true;
}

/* output_file_open knows a recording by its first bytes, which this run's own does not have yet. */
static bool check_apart(const struct batch *batch, struct error *error)
{
    return !batch->recorder.to_file || !file_is_same(batch->recorder.writer.fd, batch->sink.fd) ||
           error_fail(error, "%s is a recording, which text would replace", batch->sink.name);
}

static bool open_recorder(struct batch *batch, struct error *error)
{
    const struct options *options = batch->session->options;
    struct run_header header;
    session_header(batch->session, &header);
    return recorder_open(&batch->recorder, options->record, &options->writer, &header, error);
}

static bool open_outputs(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    const struct options *options = session->options;
    return (options->verb != VERB_SERVE || exporter_open(&batch->exporter, session, error)) &&
           (!options->record || open_recorder(batch, error)) &&
           (!options->batch ||
            output_file_open(&batch->sink, options->output, session->supervisor.stop, error)) &&
           check_apart(batch, error);
}

/* No command is run whose counts have nowhere to go, and one that cannot be run costs no file. */
static bool begin(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    const struct options *options = session->options;
    int64_t start;
    if (!feed_find_start(&session->feed, &start, error) || !open_outputs(batch, error) ||
        !command_release(&session->command, error) ||
        !recorder_begin(&batch->recorder, start, error) ||
        !output_file_begin(&batch->sink, error) ||
        !session_drop_privilege(session, batch->recorder.to_file, error))
        return false;
    if (batch->recorder.to_file && !options->batch && !options->command && !options->iterations &&
        isatty(STDERR_FILENO))
        message("recording to %s; Ctrl-C ends it", options->record);
    return exporter_begin(&batch->exporter, &batch->recorder, error);
}

bool batch_run(struct session *session, struct error *error)
{
    struct batch batch = {
        .session = session, .recorder.stop = session->supervisor.stop, .sink.fd = -1};
    struct error later;
    bool done = begin(&batch, error) && follow(&batch, error);
    done = output_file_close(&batch.sink, done ? error : &later) && done;
    done = recorder_close(&batch.recorder, done ? error : &later) && done;
    done = exporter_close(&batch.exporter, done ? error : &later) && done;
    result_free(&batch.result);
    buffer_free(&batch.text);
    return done;
}

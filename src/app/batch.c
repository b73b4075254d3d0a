/* The main thread's loop without a dashboard: for text, a recording and the exporter. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "app/exporter.h"
#include "app/message.h"
#include "app/recorder.h"
#include "app/session.h"
#include "app/signals.h"
#include "util/file.h"

struct batch {
    struct session *session;
    struct recorder recorder;
    struct exporter exporter;
    struct sink sink; /* its descriptor is -1 if no text is wanted */
    struct result result;
    struct buffer text;
    size_t records;
    int64_t interrupted; /* when the run was first asked to stop, or 0 */
};

static bool write_record(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    if (batch->sink.fd < 0 || session->model.ring.length == 0)
        return true;
    struct query query = view_query(&session->view);
    if (!query_run(&session->model, &query, &batch->result))
        return error_no_memory(error);
    struct record record = {&session->model, &session->view, &batch->result, batch->records++ == 0};
    buffer_truncate(&batch->text, 0);
    session->options->format->write(&batch->text, &record);
    return sink_write(&batch->sink, &batch->text, session->signals, error);
}

/* Returns false if the run ends here and now. */
static bool on_signal(struct batch *batch)
{
    struct session *session = batch->session;
    struct caught caught = signals_take(session->signals);
    int64_t now = clock_read(CLOCK_MONOTONIC);
    if (!caught.signal)
        return true;
    /* A command decides for itself what a signal means, and is counted until it ends. */
    if (session->command.pid) {
        /* timeout(1) sends two at once, and that is no sign of impatience. */
        bool stop = caught.signal == SIGINT || caught.signal == SIGTERM;
        if (stop && batch->interrupted && now - batch->interrupted > SECOND)
            command_signal(&session->command, SIGKILL);
        else if (!caught.from_terminal)
            command_signal(&session->command, caught.signal);
        if (stop && !batch->interrupted)
            batch->interrupted = now;
        return true;
    }
    batch->interrupted = now;
    feed_finish(&session->feed);
    return session->options->view.totals || batch->recorder.encoder;
}

static bool take_sample(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    struct sample *sample;
    if (!feed_take(&session->feed, &sample, error))
        return false;
    if (!sample)
        return feed_tell_of_gaps(&session->feed, NULL, error) &&
               recorder_beat(&batch->recorder, error);
    sample->interrupted |= batch->interrupted != 0;
    if (!feed_tell_of_gaps(&session->feed, sample, error) ||
        !(recorder_add(&batch->recorder, sample, error) ||
          exporter_drop_recording(&batch->exporter, error))) {
        sample_release(sample);
        return false;
    }
    return (model_add(&session->model, sample) || error_no_memory(error)) &&
           exporter_add(&batch->exporter, error) &&
           (session->options->view.totals || write_record(batch, error));
}

/* What was counted before a link died is still summed up. */
static bool finish(struct batch *batch, bool sound, struct error *error)
{
    struct session *session = batch->session;
    struct error later;
    if (sound && batch->exporter.http && !batch->interrupted)
        message("the processes of -p have exited; --name would follow their restarts");
    if (session->options->view.totals && (sound || session->feed.remote.ended) &&
        !write_record(batch, sound ? error : &later))
        return false;
    return sound &&
           (session->model.ring.length > 0 || batch->interrupted || !session->feed.reader ||
            error_fail(error, "%s has no intervals to show", session->feed.name));
}

static bool follow(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    struct recorder *recorder = &batch->recorder;
    struct http *http = batch->exporter.http;
    struct pollfd waits[] = {
        {.fd = session->signals, .events = POLLIN},
        {.fd = feed_fd(&session->feed), .events = POLLIN},
        /* For a reader that goes away. */
        {.fd = recorder->encoder && !recorder->to_file ? STDOUT_FILENO : batch->sink.fd},
        {.fd = http ? http_fd(http) : -1, .events = POLLIN},
    };
    while (!batch->sink.closed && !recorder->sink.closed) {
        /* As unsigned, -1 is the longest. */
        unsigned timeout = (unsigned)MIN((unsigned)feed_timeout_ms(&session->feed),
                                         (unsigned)recorder_timeout_ms(recorder));
        timeout = http ? MIN(timeout, (unsigned)http_timeout_ms(http)) : timeout;
        if (poll(waits, COUNT_OF(waits), (int)timeout) < 0 && errno != EINTR)
            return error_system(error, "cannot wait for samples");
        if (waits[2].revents || (waits[0].revents && !on_signal(batch)))
            return true;
        bool sound = take_sample(batch, error);
        if (!sound || session->feed.done)
            return finish(batch, sound, error);
        if (http)
            http_run(http);
    }
    return true;
}

/* sink_open knows a recording by its first bytes, which this run's own does not have yet. */
static bool check_apart(const struct batch *batch, struct error *error)
{
    return !batch->recorder.to_file || !file_is_same(batch->recorder.journal.fd, batch->sink.fd) ||
           error_fail(error, "%s is a recording, which text would replace", batch->sink.name);
}

static bool open_recorder(struct batch *batch, struct error *error)
{
    const struct options *options = batch->session->options;
    struct origin origin;
    session_origin(batch->session, &origin);
    return recorder_open(&batch->recorder, options->record, &options->journal, &origin, error);
}

static bool open_outputs(struct batch *batch, struct error *error)
{
    struct session *session = batch->session;
    const struct options *options = session->options;
    return (options->verb != VERB_SERVE ||
            exporter_open(&batch->exporter, session, &batch->recorder, error)) &&
           (!options->record || open_recorder(batch, error)) &&
           (!options->batch || sink_open(&batch->sink, options->output, session->signals, error)) &&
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
        !recorder_begin(&batch->recorder, start, error) || !sink_begin(&batch->sink, error) ||
        !session_drop_privilege(session, batch->recorder.to_file, error))
        return false;
    if (batch->recorder.to_file && !options->batch && !options->command && !options->iterations &&
        isatty(STDERR_FILENO))
        message("recording to %s; Ctrl-C ends it", options->record);
    exporter_announce(&batch->exporter);
    return true;
}

bool batch_run(struct session *session, struct error *error)
{
    struct batch batch = {.session = session, .recorder.signals = session->signals, .sink.fd = -1};
    struct error later;
    bool done = begin(&batch, error) && follow(&batch, error);
    done = sink_close(&batch.sink, done ? error : &later) && done;
    done = recorder_close(&batch.recorder, done ? error : &later) && done;
    exporter_close(&batch.exporter);
    result_free(&batch.result);
    buffer_free(&batch.text);
    return done;
}

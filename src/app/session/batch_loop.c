#include "app/session/batch_loop.h"

#include <unistd.h>

#include "app/message.h"
#include "app/session/profile_output.h"
#include "util/file.h"

struct batch_loop {
    struct session *session;
    struct recorder recorder;
    struct output_file output; /* its descriptor is -1 if no text is wanted */
    struct result result;
    struct buffer text;
    size_t records;
    struct profile_warnings profile_warnings;
};

/* A workload keeps running when one output fails, so the other output continues too. */
static bool survive_failure(struct session *session, const struct error *failure)
{
    if (!session->workload.pid)
        return false;
    message("%s; that output has stopped", failure->message);
    session->failed = true;
    return true;
}

static bool record_snapshot(struct batch_loop *loop, const struct snapshot *snapshot,
                            struct error *error)
{
    if (recorder_add(&loop->recorder, snapshot, error))
        return true;
    recorder_close(&loop->recorder, &(struct error){0});
    return survive_failure(loop->session, error);
}

static bool format_record(struct batch_loop *loop, struct error *error)
{
    struct session *session = loop->session;
    buffer_truncate(&loop->text, 0);
    if (session->options->format->write_profile)
        return profile_output_export(&loop->text, session, error);
    struct query query = view_query(&session->view);
    query_run(&session->model, &query, &loop->result);
    /* A file that was emptied needs its header again. */
    bool first = loop->records++ == 0 ||
                 (output_file_was_truncated(&loop->output) && loop->output.size == 0);
    struct record record = {&session->model, &session->view, &loop->result, first};
    session->options->format->write(&loop->text, &record);
    return true;
}

static bool write_text(struct batch_loop *loop, struct error *error)
{
    struct session *session = loop->session;
    if (loop->output.fd < 0 || loop->output.closed || session->model.ring.length == 0)
        return true;
    if (!format_record(loop, error))
        return false;
    if (session->model.totals)
        profile_output_warn(&loop->profile_warnings, session, model_totals(&session->model));
    if (output_file_write(&loop->output, &loop->text, session->signal_thread.stop_fd, error))
        return true;
    loop->output.closed = true;
    return survive_failure(session, error);
}

static bool take_snapshot(struct batch_loop *loop, struct error *error)
{
    struct session *session = loop->session;
    struct snapshot *snapshot;
    if (!session_take_snapshot(session, &snapshot, error))
        return false;
    if (!snapshot)
        return recorder_send_heartbeat(&loop->recorder, error);
    /* The recording comes first, in case the model runs out of memory. */
    if (!record_snapshot(loop, snapshot, error)) {
        snapshot_release(snapshot);
        return false;
    }
    /* The summary of a recording follows at once, and has all that its intervals would say. */
    if (!session->model.totals || !command_reads_recording(session->options->command))
        profile_output_warn(&loop->profile_warnings, session, snapshot);
    model_add(&session->model, snapshot);
    return session->options->view.totals || write_text(loop, error);
}

static bool finish(struct batch_loop *loop, bool ok, struct error *error)
{
    const struct session *session = loop->session;
    const struct snapshot_source *source = session->source;
    struct error ignored;
    if (session->options->view.totals && (ok || source->disconnected) &&
        !write_text(loop, ok ? error : &ignored))
        return false;
    return ok && (session->model.ring.length > 0 || session->stop_time || !source->reader ||
                  error_fail(error, "%s has no intervals to show", source->name));
}

/* Without a workload, the run ends when any output closes. With one, all outputs must close. */
static bool has_reader(const struct batch_loop *loop)
{
    const struct recorder *recorder = &loop->recorder;
    if (!loop->session->workload.pid)
        return !loop->output.closed && !recorder->output.closed;
    return (loop->output.fd >= 0 && !loop->output.closed) ||
           (recorder->encoder && !recorder->output.closed);
}

static bool follow_source(struct batch_loop *loop, struct error *error)
{
    struct session *session = loop->session;
    struct recorder *recorder = &loop->recorder;
    while (has_reader(loop)) {
        /* This output may be a pipe, and poll reports when the reader of a pipe has gone. */
        struct output_file *watched =
            recorder->encoder && !recorder->to_file ? &recorder->output : &loop->output;
        struct pollfd hangup = {.fd = watched->closed ? -1 : watched->fd};
        if (!session_wait(session, &hangup, recorder_timeout_ms(recorder), error))
            return false;
        watched->closed |= hangup.revents != 0;
        if (session_ends_now(session))
            return true;
        bool ok = take_snapshot(loop, error);
        if (!ok || session->source->done)
            return finish(loop, ok, error);
    }
    session->output_closed = true;
    return true;
}

static bool open_outputs(struct batch_loop *loop, struct error *error)
{
    const struct session *session = loop->session;
    const struct options *options = session->options;
    if (!session_open_recorder(session, &loop->recorder, error) ||
        (options->batch &&
         !output_file_open(&loop->output, options->output, session->signal_thread.stop_fd, error)))
        return false;
    if (options->format->binary && isatty(loop->output.fd))
        return error_usage(error, "--format %s is not text for a terminal. Fix: add -o FILE",
                           options->format->name);
    /* output_file_open knows a recording by its first bytes, but this run has written none yet. */
    return !loop->recorder.to_file || !file_is_same(loop->recorder.writer.fd, loop->output.fd) ||
           error_fail(error, "%s is a recording, which text would replace", loop->output.name);
}

/* No workload starts unless the outputs open, and no file is replaced if the start fails. */
static bool begin(struct batch_loop *loop, struct error *error)
{
    struct session *session = loop->session;
    int64_t start;
    return snapshot_source_start_time(session->source, &start, error) &&
           open_outputs(loop, error) && workload_start(&session->workload, error) &&
           session_begin_recording(session, &loop->recorder, start, error) &&
           output_file_begin(&loop->output, error) &&
           session_drop_privilege(session, loop->recorder.to_file, error);
}

bool batch_loop_run(struct session *session, struct error *error)
{
    struct batch_loop loop = {.session = session, .output.fd = -1};
    struct error ignored;
    bool ok = begin(&loop, error) && follow_source(&loop, error);
    ok = output_file_close(&loop.output, ok ? error : &ignored) && ok;
    ok = recorder_close(&loop.recorder, ok ? error : &ignored) && ok;
    result_free(&loop.result);
    buffer_free(&loop.text);
    return ok;
}

#include "app/record/recorder.h"

#include <string.h>
#include <unistd.h>

#include "app/message.h"
#include "util/alloc.h"
#include "util/file.h"

#define HEARTBEAT SECOND

static bool flush(struct recorder *recorder, struct error *error)
{
    bool ok = recorder->to_file ? file_writer_write(&recorder->writer, &recorder->frames, error)
                                : output_file_write(&recorder->output, &recorder->frames,
                                                    recorder->stop_fd, error);
    buffer_truncate(&recorder->frames, 0);
    recorder->last_write_time = clock_read(CLOCK_MONOTONIC);
    return ok;
}

static bool open_output(struct recorder *recorder, struct error *error)
{
    if (isatty(STDOUT_FILENO))
        return error_usage(error, "a recording is not text; send it to a file or a pipe");
    if (!output_file_open(&recorder->output, NULL, -1, error))
        return false;
    return !recorder->output.regular || file_lock(STDOUT_FILENO) ||
           error_fail(error, "another pmctop is recording to the same file");
}

bool recorder_open(struct recorder *recorder, const char *path,
                   const struct file_writer_options *options, const struct run_header *header,
                   struct error *error)
{
    recorder->encoder = xnonnull(encoder_new(header));
    recorder->to_file = strcmp(path, "-") != 0;
    return recorder->to_file ? file_writer_open(&recorder->writer, path, options, error)
                             : open_output(recorder, error);
}

bool recorder_begin(struct recorder *recorder, int64_t start, struct error *error)
{
    if (!recorder->encoder)
        return true;
    if (recorder->to_file && !file_writer_begin(&recorder->writer, error))
        return false;
    encoder_start(recorder->encoder, start, &recorder->frames);
    recorder->segment_has_snapshot = recorder->writer.size > 0;
    if (recorder->segment_has_snapshot &&
        !file_writer_fits(&recorder->writer, recorder->frames.length)) {
        recorder->segment_has_snapshot = false;
        return file_writer_rotate(&recorder->writer, error) && flush(recorder, error);
    }
    return flush(recorder, error);
}

/* A truncated file has lost the start of its block, without which later frames are unreadable. */
static bool was_truncated(struct recorder *recorder)
{
    struct file_writer *writer = &recorder->writer;
    bool truncated = recorder->to_file ? file_has_shrunk(writer->fd, &writer->size)
                                       : output_file_was_truncated(&recorder->output);
    if (truncated)
        message_if_writable("%s was truncated; the recording starts afresh in it",
                            recorder->to_file ? writer->path : recorder->output.name);
    return truncated;
}

static bool needs_new_file(const struct recorder *recorder)
{
    const struct file_writer *writer = &recorder->writer;
    if (!recorder->to_file)
        return false;
    if (file_writer_is_deleted(writer)) {
        message_if_writable("%s was deleted; the recording starts afresh", writer->path);
        return true;
    }
    return recorder->segment_has_snapshot && !file_writer_fits(writer, recorder->frames.length);
}

static bool write_with_header(struct recorder *recorder, struct error *error)
{
    buffer_truncate(&recorder->frames, 0);
    encoder_repeat(recorder->encoder, &recorder->frames);
    return flush(recorder, error);
}

bool recorder_add(struct recorder *recorder, const struct snapshot *snapshot, struct error *error)
{
    if (!recorder->encoder)
        return true;
    encoder_add(recorder->encoder, snapshot, &recorder->frames);
    if (recorder->frames.length == 0)
        return flush(recorder, error);
    bool truncated = was_truncated(recorder);
    bool rotates = needs_new_file(recorder);
    if (rotates && !file_writer_rotate(&recorder->writer, error))
        return false;
    recorder->segment_has_snapshot = true;
    return truncated || rotates ? write_with_header(recorder, error) : flush(recorder, error);
}

int recorder_timeout_ms(const struct recorder *recorder)
{
    if (!recorder->encoder || recorder->to_file || recorder->output.regular)
        return -1;
    /* The heartbeat is a little late, so that snapshots one second apart need none in between. */
    int64_t due = recorder->last_write_time + HEARTBEAT + HEARTBEAT / 10;
    return (int)(MAX(due - clock_read(CLOCK_MONOTONIC), 0) / MILLISECOND);
}

bool recorder_send_heartbeat(struct recorder *recorder, struct error *error)
{
    if (recorder_timeout_ms(recorder) != 0)
        return true;
    encoder_heartbeat(recorder->encoder, clock_read(CLOCK_REALTIME), &recorder->frames);
    return flush(recorder, error);
}

bool recorder_close(struct recorder *recorder, struct error *error)
{
    bool ok = !recorder->to_file || file_writer_close(&recorder->writer, error);
    encoder_free(recorder->encoder);
    buffer_free(&recorder->frames);
    *recorder = (struct recorder){0};
    return ok;
}

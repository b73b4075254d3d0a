#include "app/recorder.h"

#include <string.h>
#include <unistd.h>

#include "column/format.h"
#include "util/file.h"
#include "util/text.h"

#define HEARTBEAT SECOND

static bool flush(struct recorder *recorder, struct error *error)
{
    bool done = recorder->to_file
                    ? journal_write(&recorder->journal, &recorder->frames, error)
                    : sink_write(&recorder->sink, &recorder->frames, recorder->signals, error);
    buffer_truncate(&recorder->frames, 0);
    recorder->written = clock_read(CLOCK_MONOTONIC);
    return done;
}

static bool open_output(struct recorder *recorder, struct error *error)
{
    if (isatty(STDOUT_FILENO))
        return error_usage(error, "a recording is not text; send it to a file or a pipe");
    if (!sink_open(&recorder->sink, NULL, -1, error))
        return false;
    return !recorder->sink.regular || file_lock(STDOUT_FILENO) ||
           error_fail(error, "another pmctop is recording to the same file");
}

bool recorder_open(struct recorder *recorder, const char *path,
                   const struct journal_options *options, const struct origin *origin,
                   struct error *error)
{
    recorder->encoder = encoder_new(origin);
    if (!recorder->encoder)
        return error_no_memory(error);
    recorder->to_file = strcmp(path, "-") != 0;
    return recorder->to_file ? journal_open(&recorder->journal, path, options, error)
                             : open_output(recorder, error);
}

bool recorder_begin(struct recorder *recorder, int64_t start, struct error *error)
{
    if (!recorder->encoder)
        return true;
    if (recorder->to_file && !journal_begin(&recorder->journal, error))
        return false;
    encoder_start(recorder->encoder, start, &recorder->frames);
    recorder->volume_has_sample = recorder->journal.size > 0;
    if (recorder->volume_has_sample &&
        !journal_has_room(&recorder->journal, recorder->frames.length)) {
        recorder->volume_has_sample = false;
        return journal_rotate(&recorder->journal, error) && flush(recorder, error);
    }
    return flush(recorder, error);
}

bool recorder_add(struct recorder *recorder, const struct sample *sample, struct error *error)
{
    if (!recorder->encoder)
        return true;
    encoder_add(recorder->encoder, sample, &recorder->frames);
    if (recorder->to_file && recorder->frames.length > 0 &&
        (journal_is_deleted(&recorder->journal) ||
         (recorder->volume_has_sample &&
          !journal_has_room(&recorder->journal, recorder->frames.length)))) {
        if (!journal_rotate(&recorder->journal, error))
            return false;
        buffer_truncate(&recorder->frames, 0);
        encoder_repeat(recorder->encoder, &recorder->frames);
    }
    recorder->volume_has_sample = true;
    return flush(recorder, error);
}

int recorder_timeout_ms(const struct recorder *recorder)
{
    if (!recorder->encoder || recorder->to_file || recorder->sink.regular)
        return -1;
    /* A little late, so that samples at the usual interval need none between them. */
    int64_t due = recorder->written + HEARTBEAT + HEARTBEAT / 10;
    return (int)(MAX(due - clock_read(CLOCK_MONOTONIC), 0) / MILLISECOND);
}

bool recorder_beat(struct recorder *recorder, struct error *error)
{
    if (recorder_timeout_ms(recorder) != 0)
        return true;
    encoder_beat(recorder->encoder, clock_read(CLOCK_REALTIME), &recorder->frames);
    return flush(recorder, error);
}

bool recorder_close(struct recorder *recorder, struct error *error)
{
    bool done = !recorder->to_file || journal_close(&recorder->journal, error);
    encoder_free(recorder->encoder);
    buffer_free(&recorder->frames);
    *recorder = (struct recorder){0};
    return done;
}

static void choose_name(char *name, size_t size, int64_t time)
{
    char stamp[CLOCK_TEXT_SIZE];
    clock_format_stamp(stamp, time);
    text_format(name, size, "pmctop-%s.pmc", stamp);
    for (unsigned attempt = 2; access(name, F_OK) == 0; attempt++)
        text_format(name, size, "pmctop-%s-%u.pmc", stamp, attempt);
}

void recorder_save(const struct ring *ring, const struct origin *origin, char told[NOTICE_SIZE])
{
    char name[2 * CLOCK_TEXT_SIZE];
    char span[FORMAT_SIZE];
    struct recorder recorder = {0};
    struct error error;
    struct error closing;
    if (ring->length == 0) {
        text_copy(told, NOTICE_SIZE, "There is no history to save yet.");
        return;
    }
    const struct sample *first = ring_at(ring, ring->length - 1);
    choose_name(name, sizeof name, ring_at(ring, 0)->time);
    bool done = recorder_open(&recorder, name, &(struct journal_options){0}, origin, &error) &&
                recorder_begin(&recorder, MAX(first->time - first->duration, 0), &error);
    for (size_t age = ring->length; done && age > 0; age--)
        done = recorder_add(&recorder, ring_at(ring, age - 1), &error);
    bool closed = recorder_close(&recorder, &closing);
    format_span(span, ring_span(ring));
    if (done && closed)
        text_format(told, NOTICE_SIZE, "Saved %s. To open it: pmctop replay %s", span, name);
    else
        text_copy(told, NOTICE_SIZE, done ? closing.message : error.message);
}

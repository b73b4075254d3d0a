#include "store/reader.h"

#include <stdlib.h>

#include "store/decoder.h"
#include "store/segment_reader.h"
#include "util/alloc.h"

struct reader {
    const char *name;
    bool stream;
    struct segment_reader *input;
    struct decoder *decoder;
    struct file_position position; /* of the last snapshot that was read */
    uint64_t frames;
    struct damage damage;
    int64_t start; /* the time at which the recording begins */
    struct period limits;

    /* The snapshot that should come next. A move makes it unknown. */
    struct {
        bool known;
        uint64_t run;
        uint64_t number;
    } expected;

    struct frame headerless; /* the last snapshot whose run header could not be found */
};

static struct reader *new_reader(struct segment_reader *input, bool stream, const char *name)
{
    struct reader *reader = xmalloc(sizeof *reader);
    *reader = (struct reader){name, stream, input, decoder_new(), .limits.end = FRAME_TIME_MAX};
    return reader;
}

struct reader *reader_open(const char *path, struct error *error)
{
    struct segment_reader *input = segment_reader_open(path, error);
    if (input)
        return new_reader(input, false, path);
    error_context(error, "%s", path);
    return NULL;
}

struct reader *reader_open_descriptor(int fd, bool stream, const char *name)
{
    return new_reader(segment_reader_open_descriptor(fd, stream), stream, name);
}

struct reader *reader_duplicate(const struct reader *reader, struct error *error)
{
    struct segment_reader *input = segment_reader_duplicate(reader->input, reader->name, error);
    if (!input)
        return NULL;
    struct reader *copy = new_reader(input, false, reader->name);
    copy->start = reader->start;
    copy->limits = reader->limits;
    copy->decoder->all_events = reader->decoder->all_events;
    decoder_select(copy->decoder, reader->decoder->events);
    if (reader_seek_time(copy, 0, error))
        return copy;
    reader_close(copy);
    return NULL;
}

void reader_replace_stream(struct reader *reader, int fd)
{
    segment_reader_close(reader->input);
    reader->input = segment_reader_open_descriptor(fd, true);
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    segment_reader_close(reader->input);
    decoder_free(reader->decoder);
    free(reader);
}

static enum read_status fail(const struct reader *reader, struct error *error)
{
    error_context(error, "%s", reader->name);
    return READ_FAILED;
}

static enum read_status next_frame(struct reader *reader, struct frame *frame, struct error *error)
{
    enum read_status status =
        segment_reader_next(reader->input, frame, &reader->damage.bytes, error);
    if (status != READ_DONE)
        return status == READ_FAILED ? fail(reader, error) : status;
    reader->frames++;
    if (!reader->expected.known || frame->run != reader->expected.run) {
        reader->expected.known = true;
        reader->expected.run = frame->run;
        reader->expected.number = frame->number;
    }
    return READ_DONE;
}

enum read_status reader_begin(struct reader *reader, struct error *error)
{
    enum read_status status = READ_DONE;
    struct frame frame;
    while (!reader->decoder->has_run && (status = next_frame(reader, &frame, error)) == READ_DONE) {
        if (frame.kind != FRAME_RUN_HEADER || !decoder_read_header(reader->decoder, &frame))
            reader->damage.bytes += frame_size(&frame);
        /* Except in block 0, a run header has the time at which the next snapshot ended. */
        reader->start = frame.time - (frame.block ? reader_header(reader)->interval : 0);
    }
    bool may_be_recording = reader->frames > 0 || reader->damage.bytes < FRAME_PREAMBLE_MAX;
    if (status == READ_DONE || status == READ_FAILED ||
        (status == READ_WAITING && may_be_recording))
        return status;
    error_fail(error, "%s: %s", reader->name,
               reader->damage.bytes == 0 ? "it is empty"
               : reader->frames == 0 ? "it is not a pmctop recording, or nothing of it is intact"
                                     : "it is too damaged to tell what was counted");
    return READ_END;
}

static bool is_same_block(const struct frame *a, const struct frame *b)
{
    return a->run == b->run && a->block == b->block;
}

/* After a move into the middle of a block, searches backwards for the block's run header. */
static bool find_header(struct reader *reader, struct frame *snapshot, struct error *error)
{
    if (decoder_has_header_for(reader->decoder, snapshot) || reader->stream ||
        (reader->headerless.kind && is_same_block(&reader->headerless, snapshot)))
        return true;
    struct frame frame = *snapshot;
    enum read_status status = READ_DONE;
    bool found = false;
    while (!found &&
           (status = segment_reader_peek_before(reader->input, &frame, error)) == READ_DONE &&
           is_same_block(&frame, snapshot))
        found = frame.kind == FRAME_RUN_HEADER && decoder_read_header(reader->decoder, &frame);
    if (!found)
        reader->headerless = *snapshot;
    return status != READ_FAILED && segment_reader_reread(reader->input, snapshot, error);
}

/* Sets `*snapshot` only if the frame holds a valid one. */
static bool decode(struct reader *reader, struct frame *frame, struct snapshot **snapshot,
                   struct error *error)
{
    bool valid = frame->kind != FRAME_RUN_HEADER || decoder_read_header(reader->decoder, frame);
    if (frame->kind == FRAME_SNAPSHOT) {
        if (!find_header(reader, frame, error) ||
            !decoder_read_snapshot(reader->decoder, frame, snapshot, error))
            return false;
        valid = *snapshot != NULL;
    }
    if (!valid)
        reader->damage.bytes += frame_size(frame);
    return true;
}

enum read_status reader_next(struct reader *reader, struct snapshot **snapshot, struct error *error)
{
    struct frame frame;
    struct file_position position = {0};
    for (*snapshot = NULL; !*snapshot;) {
        enum read_status status = next_frame(reader, &frame, error);
        if (status != READ_DONE)
            return status;
        position = segment_reader_position_of(reader->input, &frame);
        if (frame.time > reader->limits.end)
            return segment_reader_seek(reader->input, position, error) ? READ_END : READ_FAILED;
        if (frame.kind == FRAME_SNAPSHOT && frame.time < reader->limits.start)
            reader->expected.number = frame.number + 1;
        else if (!decode(reader, &frame, snapshot, error))
            return fail(reader, error);
    }
    uint64_t missing = frame.number - MIN(frame.number, reader->expected.number);
    (*snapshot)->lost.snapshots += missing;
    (*snapshot)->run_id = frame.run;
    (*snapshot)->number = frame.number;
    reader->position = position;
    reader->damage.snapshots += missing;
    reader->expected.number = frame.number + 1;
    return READ_DONE;
}

const struct run_header *reader_header(const struct reader *reader)
{
    return &reader->decoder->selected;
}

/* Gives `decoder` a header of each later run within the time limits. Moves the input. */
static bool read_later_headers(struct reader *reader, struct decoder *decoder, struct error *error)
{
    enum { FRAMES_BEFORE_SKIP = 64 }; /* a short run is faster to read than to bisect */
    struct frame frame;
    for (int frames = 0;;) {
        enum read_status status = segment_reader_next(reader->input, &frame, &(uint64_t){0}, error);
        if (status == READ_WAITING && segment_reader_is_scanning(reader->input))
            continue;
        if (status != READ_DONE || frame.time > reader->limits.end)
            return status != READ_FAILED;
        bool known = decoder->has_run && decoder->recorded.id == frame.run;
        if (!known && frame.kind == FRAME_RUN_HEADER)
            decoder_read_header(decoder, &frame);
        frames = known ? frames + 1 : 0;
        if (frames % FRAMES_BEFORE_SKIP == FRAMES_BEFORE_SKIP - 1 &&
            !segment_reader_skip_run(reader->input, frame.run, error))
            return false;
    }
}

bool reader_find_events(struct reader *reader, struct error *error)
{
    reader->decoder->all_events = reader->decoder->recorded.run;
    if (reader->stream)
        return true;
    /* A second decoder reads ahead, so that the reader's own stays in the current block. */
    struct decoder *lookahead = decoder_new();
    struct file_position position = segment_reader_tell(reader->input);
    lookahead->all_events = reader->decoder->all_events;
    bool done = read_later_headers(reader, lookahead, error) &&
                segment_reader_seek(reader->input, position, error);
    reader->decoder->all_events = lookahead->all_events;
    decoder_free(lookahead);
    return done || error_context(error, "%s", reader->name);
}

const struct run *reader_all_events(const struct reader *reader)
{
    return &reader->decoder->all_events;
}

void reader_select(struct reader *reader, const struct event_set *events)
{
    decoder_select(reader->decoder, events);
}

void reader_carry_over(struct reader *reader, const struct snapshot *totals)
{
    reader->decoder->totals = totals;
}

struct damage reader_damage(const struct reader *reader)
{
    return reader->damage;
}

uint64_t reader_frames(const struct reader *reader)
{
    return reader->frames;
}

const char *reader_name(const struct reader *reader)
{
    return reader->name;
}

bool reader_is_stream(const struct reader *reader)
{
    return reader->stream;
}

bool reader_is_at_end(const struct reader *reader)
{
    return !reader->stream && !segment_reader_is_scanning(reader->input);
}

void reader_limit(struct reader *reader, struct period period)
{
    reader->limits = period;
}

static bool after_move(struct reader *reader, bool moved, struct error *error)
{
    reader->expected.known = false;
    reader->damage = (struct damage){0};
    return moved || error_context(error, "%s", reader->name);
}

bool reader_seek_time(struct reader *reader, int64_t time, struct error *error)
{
    time = MIN(MAX(time, reader->limits.start), reader->limits.end + 1);
    if (time <= reader->start && reader->limits.start == 0)
        return reader_seek(reader, &(struct file_position){.segment = 1}, error);
    return after_move(reader, segment_reader_seek_time(reader->input, time, error), error);
}

struct file_position reader_position(const struct reader *reader)
{
    return reader->position;
}

bool reader_seek(struct reader *reader, const struct file_position *position, struct error *error)
{
    return after_move(reader, segment_reader_seek(reader->input, *position, error), error);
}

enum read_status reader_previous(struct reader *reader, struct file_position *position,
                                 size_t *bytes, struct error *error)
{
    struct frame frame;
    enum read_status status;
    while ((status = segment_reader_previous(reader->input, &frame, error)) == READ_DONE &&
           frame.kind != FRAME_SNAPSHOT)
        continue;
    if (!after_move(reader, status != READ_FAILED, error))
        return READ_FAILED;
    if (status != READ_DONE || frame.time < reader->limits.start)
        return READ_END;
    *position = segment_reader_position_of(reader->input, &frame);
    *bytes = frame.length;
    return READ_DONE;
}

bool reader_extent(struct reader *reader, struct period *extent, struct error *error)
{
    struct file_position last = {.time = reader->start};
    size_t bytes;
    *extent = (struct period){MAX(reader->start, reader->limits.start), reader->limits.end};
    if (reader->stream)
        return true;
    if (!after_move(reader, segment_reader_seek_end(reader->input, error), error) ||
        reader_previous(reader, &last, &bytes, error) == READ_FAILED)
        return false;
    extent->end = MAX(MIN(last.time, extent->end), extent->start);
    return true;
}

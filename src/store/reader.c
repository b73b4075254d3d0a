#include "store/reader.h"

#include <stdlib.h>

#include "store/decoder.h"
#include "store/segment_reader.h"
#include "util/alloc.h"
#include "util/file.h"

struct reader {
    const char *name;
    struct reel reel;
    struct decoder decoder;
    const struct snapshot *totals;
    struct file_position position; /* of the last snapshot that was read */
    uint64_t frames;
    uint64_t missing;
    int64_t start;
    struct period limits;

    /* The snapshot that should come next, unless the reader has just been moved. */
    bool expects;
    uint64_t run;
    uint64_t number;

    struct frame orphan; /* the last snapshot whose origin could not be found */
};

static struct reader *new_reader(const char *name, struct error *error)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    if (!reader) {
        error_no_memory(error);
        return NULL;
    }
    reader->name = name;
    reader->limits.end = FRAME_TIME_MAX;
    return reader;
}

struct reader *reader_open(const char *path, struct error *error)
{
    struct reader *reader = new_reader(path, error);
    if (!reader || reel_open(&reader->reel, path, error))
        return reader;
    error_context(error, "%s", path);
    reader_close(reader);
    return NULL;
}

struct reader *reader_open_descriptor(int fd, bool stream, const char *name, struct error *error)
{
    struct reader *reader = new_reader(name, error);
    if (reader)
        reel_open_descriptor(&reader->reel, fd, stream);
    else
        file_close(&fd);
    return reader;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    reel_close(&reader->reel);
    decoder_free(&reader->decoder);
    free(reader);
}

static enum progress fail(const struct reader *reader, struct error *error)
{
    error_context(error, "%s", reader->name);
    return READ_FAILED;
}

static enum progress next_frame(struct reader *reader, struct frame *frame, struct error *error)
{
    enum search search = reel_next(&reader->reel, frame, error);
    if (search == SEARCH_FAILED)
        return fail(reader, error);
    if (search == SEARCH_NOTHING)
        return reader->reel.waiting ? READ_WAITING : READ_END;
    reader->frames++;
    if (!reader->expects || frame->run != reader->run) {
        reader->number = frame->number;
        reader->run = frame->run;
        reader->expects = true;
    }
    return READ_DONE;
}

static enum decoded take_origin(struct reader *reader, const struct frame *frame)
{
    struct decoder *decoder = &reader->decoder;
    if (decoder_knows(decoder, frame))
        return DECODED;
    if (reader->totals && frame->run != decoder->recorded.id &&
        !unpacker_carry_over(&decoder->unpacker, reader->totals))
        return DECODED_NO_MEMORY;
    return decoder_take_header(decoder, frame);
}

static bool is_same_block(const struct frame *a, const struct frame *b)
{
    return a->run == b->run && a->block == b->block;
}

/* After a move, a snapshot's origin lies before it. The frame is then read again. */
static bool fetch_origin(struct reader *reader, struct frame *snapshot, struct error *error)
{
    struct tape *tape = &reader->reel.tape;
    if (decoder_knows(&reader->decoder, snapshot) || tape->stream ||
        (reader->orphan.kind && is_same_block(&reader->orphan, snapshot)))
        return true;
    struct frame frame;
    enum search search;
    int64_t start = reel_start_of(&reader->reel, snapshot);
    int64_t offset = start;
    while ((search = tape_previous(tape, &offset, &frame, error)) == SEARCH_FOUND &&
           is_same_block(&frame, snapshot) && !decoder_knows(&reader->decoder, snapshot))
        if (frame.kind == FRAME_RUN_HEADER && take_origin(reader, &frame) == DECODED_NO_MEMORY)
            return error_no_memory(error);
    if (!decoder_knows(&reader->decoder, snapshot))
        reader->orphan = *snapshot;
    if (search != SEARCH_FAILED)
        search = tape_next(tape, &start, start + 1, snapshot, error);
    return search == SEARCH_FOUND ||
           (search == SEARCH_NOTHING && error_fail(error, "it was changed while it was read"));
}

/* Leaves `*snapshot` NULL if the frame gives none. */
static bool take(struct reader *reader, struct frame *frame, struct snapshot **snapshot,
                 struct error *error)
{
    enum decoded decoded = DECODED;
    *snapshot = NULL;
    if (frame->kind == FRAME_SNAPSHOT && !fetch_origin(reader, frame, error))
        return false;
    if (frame->kind == FRAME_RUN_HEADER)
        decoded = take_origin(reader, frame);
    else if (frame->kind == FRAME_SNAPSHOT)
        decoded = decoder_knows(&reader->decoder, frame)
                      ? decoder_take_snapshot(&reader->decoder, frame, snapshot)
                      : DECODED_NONSENSE;
    if (decoded == DECODED_NONSENSE)
        reader->reel.junk += frame_size(frame);
    if (decoded == DECODED_TOO_LARGE)
        return error_fail(error,
                          "a sample unpacks to more than any real one: the limit is %d MiB, "
                          "plus %d times its size in the file",
                          UNPACKED_BASE_MIB, UNPACKED_PER_BYTE);
    return decoded != DECODED_NO_MEMORY || error_no_memory(error);
}

enum progress reader_begin(struct reader *reader, struct error *error)
{
    enum progress reading = READ_DONE;
    struct frame frame;
    while (!reader->decoder.knows_run &&
           (reading = next_frame(reader, &frame, error)) == READ_DONE) {
        if (frame.kind == FRAME_RUN_HEADER && take_origin(reader, &frame) == DECODED_NO_MEMORY) {
            error_no_memory(error);
            return READ_FAILED;
        }
        if (!reader->decoder.knows_run)
            reader->reel.junk += frame_size(&frame);
        /* Any but a run's first origin has the time of the snapshot that follows it. */
        reader->start = frame.time - (frame.block ? reader->decoder.recorded.interval : 0);
    }
    if (reading == READ_DONE || reading == READ_FAILED ||
        (reading == READ_WAITING && (reader->frames > 0 || reader->reel.junk < TAPE_PREAMBLE_MAX)))
        return reading;
    error_fail(error, "%s",
               reader->reel.junk == 0 ? "it is empty"
               : reader->frames == 0  ? "it is not a pmctop recording, or nothing of it is intact"
                                      : "it is too damaged to tell what was counted");
    fail(reader, error);
    return READ_END;
}

const char *reader_name(const struct reader *reader)
{
    return reader->name;
}

const struct run_header *reader_header(const struct reader *reader)
{
    return &reader->decoder.selected;
}

void reader_select(struct reader *reader, const struct event_set *events)
{
    decoder_select(&reader->decoder, events);
}

/* Leaves the reel anywhere. */
static bool merge_later_runs(struct reader *reader, struct decoder *scout, struct error *error)
{
    enum { FRAMES_BEFORE_LEAP = 64 };
    struct frame frame;
    enum search search;
    int frames = 0;
    while ((search = reel_next(&reader->reel, &frame, error)) != SEARCH_FAILED &&
           (search == SEARCH_FOUND ? frame.time <= reader->limits.end : reader->reel.searching)) {
        bool known = scout->knows_run && scout->recorded.id == frame.run;
        if (search == SEARCH_FOUND && !known && frame.kind == FRAME_RUN_HEADER &&
            decoder_take_header(scout, &frame) == DECODED_NO_MEMORY)
            return error_no_memory(error);
        frames = search == SEARCH_FOUND && known ? frames + 1 : 0;
        if (frames % FRAMES_BEFORE_LEAP == FRAMES_BEFORE_LEAP - 1 &&
            !reel_leap_over_run(&reader->reel, frame.run, error))
            return false;
    }
    return search != SEARCH_FAILED;
}

bool reader_find_events(struct reader *reader, struct error *error)
{
    struct reel *reel = &reader->reel;
    reader->decoder.all = reader->decoder.recorded.run;
    if (reader_is_stream(reader))
        return true;
    struct decoder *scout = xcalloc(1, sizeof *scout);
    if (!scout)
        return error_no_memory(error);
    const struct reel before = *reel;
    scout->all = reader->decoder.all;
    bool done = merge_later_runs(reader, scout, error) &&
                reel_go(reel, before.segment, before.offset, error);
    reel->junk = before.junk;
    reader->decoder.all = scout->all;
    decoder_free(scout);
    free(scout);
    return done || error_context(error, "%s", reader->name);
}

const struct run *reader_all_events(const struct reader *reader)
{
    return &reader->decoder.all;
}

void reader_carry_over(struct reader *reader, const struct snapshot *totals)
{
    reader->totals = totals;
}

static struct file_position position_of(const struct reader *reader, const struct frame *frame,
                                        int64_t offset)
{
    return (struct file_position){reader->reel.segment, offset, frame->run, frame->time};
}

enum progress reader_next(struct reader *reader, struct snapshot **snapshot, struct error *error)
{
    struct frame frame;
    for (*snapshot = NULL; !*snapshot;) {
        enum progress reading = next_frame(reader, &frame, error);
        if (reading != READ_DONE)
            return reading;
        if (frame.time > reader->limits.end) {
            reader->reel.offset = reel_start_of(&reader->reel, &frame);
            return READ_END;
        }
        if (frame.kind == FRAME_SNAPSHOT && frame.time < reader->limits.start)
            reader->number = frame.number + 1;
        else if (!take(reader, &frame, snapshot, error))
            return fail(reader, error);
    }
    uint64_t missing = frame.number > reader->number ? frame.number - reader->number : 0;
    (*snapshot)->lost.snapshots += missing;
    (*snapshot)->run_id = frame.run;
    (*snapshot)->number = frame.number;
    reader->position = position_of(reader, &frame, reel_start_of(&reader->reel, &frame));
    reader->missing += missing;
    reader->number = frame.number + 1;
    return READ_DONE;
}

struct damage reader_damage(const struct reader *reader)
{
    return (struct damage){reader->reel.junk, reader->missing};
}

uint64_t reader_frames(const struct reader *reader)
{
    return reader->frames;
}

bool reader_is_stream(const struct reader *reader)
{
    return reader->reel.tape.stream;
}

bool reader_is_at_end(const struct reader *reader)
{
    return !reader_is_stream(reader) && !reader->reel.searching;
}

void reader_limit(struct reader *reader, struct period period)
{
    reader->limits = period;
}

static bool after_move(struct reader *reader, bool moved, struct error *error)
{
    reader->expects = false;
    reader->reel.junk = reader->missing = 0;
    return moved || error_context(error, "%s", reader->name);
}

bool reader_go_to_time(struct reader *reader, int64_t time, struct error *error)
{
    struct reel *reel = &reader->reel;
    time = MIN(MAX(time, reader->limits.start), reader->limits.end + 1);
    if (time <= reader->start && reader->limits.start == 0)
        return after_move(reader, reel_go(reel, 1, 0, error), error);
    if (!reel_go_near(reel, time, error))
        return after_move(reader, false, error);
    /* It stops after the last earlier frame, so that damage from there on is still found. */
    uint32_t segment = reel->segment;
    int64_t offset = reel->offset;
    struct frame frame;
    enum search search;
    while ((search = reel_next(reel, &frame, error)) == SEARCH_FOUND && frame.time < time) {
        segment = reel->segment;
        offset = reel->offset;
    }
    return after_move(reader, search != SEARCH_FAILED && reel_go(reel, segment, offset, error),
                      error);
}

struct file_position reader_position(const struct reader *reader)
{
    return reader->position;
}

bool reader_go_to(struct reader *reader, const struct file_position *position, struct error *error)
{
    return after_move(reader, reel_go(&reader->reel, position->segment, position->offset, error),
                      error);
}

enum progress reader_back(struct reader *reader, struct file_position *position, size_t *bytes,
                          struct error *error)
{
    struct frame frame;
    enum search search;
    while ((search = reel_previous(&reader->reel, &frame, error)) == SEARCH_FOUND &&
           frame.kind != FRAME_SNAPSHOT)
        continue;
    if (!after_move(reader, search != SEARCH_FAILED, error))
        return READ_FAILED;
    if (search == SEARCH_NOTHING || frame.time < reader->limits.start)
        return READ_END;
    *position = position_of(reader, &frame, reader->reel.offset);
    *bytes = frame.length;
    return READ_DONE;
}

bool reader_extent(struct reader *reader, struct period *extent, struct error *error)
{
    struct file_position last = {.time = reader->start};
    size_t bytes;
    *extent = (struct period){MAX(reader->start, reader->limits.start), reader->limits.end};
    if (reader_is_stream(reader))
        return true;
    if (!after_move(reader, reel_go_to_end(&reader->reel, error), error) ||
        reader_back(reader, &last, &bytes, error) == READ_FAILED)
        return false;
    extent->end = MAX(MIN(last.time, extent->end), extent->start);
    return true;
}

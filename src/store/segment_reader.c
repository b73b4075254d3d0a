#include "store/segment_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "store/frame_scanner.h"
#include "store/segments.h"
#include "util/alloc.h"

/* A scan pauses after this many bytes without a frame, so that keys and signals get handled. */
enum { SCAN_STEP = FRAME_PREAMBLE_MAX };

struct segment_reader {
    bool has_segments; /* false if the reader was given a descriptor */
    struct segments segments;
    uint32_t segment;              /* the number of the open segment */
    struct frame_scanner *scanner; /* for the open segment */
    int64_t offset;                /* where the next scan begins */
    int64_t accounted;             /* earlier bytes were in a frame, or were reported as skipped */
    bool scanning;
};

static void move_to(struct segment_reader *reader, int64_t offset)
{
    reader->offset = reader->accounted = offset;
}

/* Opens the segment `number` or, if that one is gone, the nearest in the given direction. */
static enum read_status open_segment(struct segment_reader *reader, uint32_t number, bool later,
                                     struct error *error)
{
    for (; number; number = segments_neighbour(&reader->segments, number, later)) {
        if (number == reader->segment)
            return READ_DONE;
        int fd = segments_open_file(&reader->segments, number);
        if (fd < 0 && errno == ENOENT)
            continue;
        if (fd < 0) {
            error_system(error, "cannot open it");
            return READ_FAILED;
        }
        struct frame_scanner *scanner = frame_scanner_new(fd, false);
        frame_scanner_free(reader->scanner);
        reader->scanner = scanner;
        reader->segment = number;
        return READ_DONE;
    }
    return READ_END;
}

/* Moves to the start of the next segment, or to the end of the previous one. */
static enum read_status open_neighbour(struct segment_reader *reader, bool later,
                                       struct error *error)
{
    struct segments *segments = &reader->segments;
    if (!reader->has_segments)
        return READ_END;
    /* The folder need not be listed again while a later rotated segment is known. */
    bool next_is_known = reader->segment > 0 && reader->segment + 1 < segments_current(segments);
    if (later && !next_is_known && !segments_scan(segments, error))
        return READ_FAILED;
    enum read_status status =
        open_segment(reader, segments_neighbour(segments, reader->segment, later), later, error);
    if (status == READ_DONE)
        move_to(reader, later ? 0 : frame_scanner_size(reader->scanner));
    return status;
}

struct segment_reader *segment_reader_open(const char *path, struct error *error)
{
    struct segment_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct segment_reader){.has_segments = true};
    enum read_status status = segments_open(&reader->segments, path, error)
                                  ? open_neighbour(reader, true, error)
                                  : READ_FAILED;
    if (status == READ_DONE)
        return reader;
    if (status == READ_END)
        error_system(error, "cannot open it");
    segment_reader_close(reader);
    return NULL;
}

struct segment_reader *segment_reader_open_descriptor(int fd, bool stream)
{
    struct segment_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct segment_reader){.segment = 1, .scanner = frame_scanner_new(fd, stream)};
    return reader;
}

struct segment_reader *segment_reader_duplicate(const struct segment_reader *reader,
                                                const char *path, struct error *error)
{
    if (reader->has_segments)
        return segment_reader_open(path, error);
    int fd = fcntl(frame_scanner_fd(reader->scanner), F_DUPFD_CLOEXEC, 0);
    if (fd >= 0)
        return segment_reader_open_descriptor(fd, false);
    error_system(error, "cannot open it again");
    return NULL;
}

void segment_reader_close(struct segment_reader *reader)
{
    frame_scanner_free(reader->scanner);
    if (reader->has_segments)
        segments_close(&reader->segments);
    free(reader);
}

static void account_skipped(struct segment_reader *reader, int64_t until, uint64_t *skipped)
{
    *skipped += (uint64_t)MAX(until - reader->accounted, 0);
    reader->accounted = MAX(until, reader->accounted);
}

static enum read_status next_in_segment(struct segment_reader *reader, struct frame *frame,
                                        uint64_t *skipped, struct error *error)
{
    int64_t limit = reader->offset + SCAN_STEP;
    enum read_status status =
        frame_scanner_next(reader->scanner, &reader->offset, limit, frame, error);
    account_skipped(reader, reader->offset, skipped);
    if (status == READ_DONE)
        move_to(reader, frame->offset + (int64_t)frame_size(frame));
    reader->scanning = status == READ_END && reader->offset >= limit;
    return reader->scanning ? READ_WAITING : status;
}

enum read_status segment_reader_next(struct segment_reader *reader, struct frame *frame,
                                     uint64_t *skipped, struct error *error)
{
    enum read_status status;
    while ((status = next_in_segment(reader, frame, skipped, error)) == READ_END) {
        /* A recorder unlocks a segment only once it is complete, and the next segment exists. */
        if (frame_scanner_may_grow(reader->scanner))
            return READ_WAITING;
        /* The recorder may have added frames between the scan and the test of its lock. */
        if ((status = next_in_segment(reader, frame, skipped, error)) != READ_END)
            break;
        account_skipped(reader, frame_scanner_size(reader->scanner), skipped);
        if ((status = open_neighbour(reader, true, error)) != READ_DONE)
            break;
    }
    return status;
}

bool segment_reader_is_scanning(const struct segment_reader *reader)
{
    return reader->scanning;
}

struct file_position segment_reader_position_of(const struct segment_reader *reader,
                                                const struct frame *frame)
{
    return (struct file_position){reader->segment, frame->offset, frame->run, frame->time};
}

struct file_position segment_reader_tell(const struct segment_reader *reader)
{
    return (struct file_position){.segment = reader->segment, .offset = reader->offset};
}

bool segment_reader_seek(struct segment_reader *reader, struct file_position position,
                         struct error *error)
{
    if (reader->has_segments && position.segment != reader->segment &&
        (!segments_scan(&reader->segments, error) ||
         open_segment(reader, position.segment, true, error) == READ_FAILED))
        return false;
    move_to(reader, reader->segment == position.segment ? position.offset : 0);
    return true;
}

bool segment_reader_seek_end(struct segment_reader *reader, struct error *error)
{
    if (reader->has_segments && !segments_scan(&reader->segments, error))
        return false;
    uint32_t last = segments_current(&reader->segments);
    if (last > reader->segment && open_segment(reader, last, false, error) == READ_FAILED)
        return false;
    move_to(reader, frame_scanner_size(reader->scanner));
    return true;
}

/* What a binary search looks for: the end of `*run` or, if `run` is NULL, a time. */
struct search_goal {
    int64_t time;
    const uint64_t *run;
};

/* Returns READ_DONE if the first frame from `offset` to `limit` lies before the goal. */
static enum read_status probe(struct segment_reader *reader, int64_t offset, int64_t limit,
                              struct search_goal goal, struct error *error)
{
    struct frame frame;
    enum read_status status = frame_scanner_next(reader->scanner, &offset, limit, &frame, error);
    if (status != READ_DONE)
        return status;
    return (goal.run ? frame.run == *goal.run : frame.time < goal.time) ? READ_DONE : READ_END;
}

/* Moves forward within the segment, to a little before the goal. */
static bool bisect(struct segment_reader *reader, struct search_goal goal, struct error *error)
{
    enum { NEAR = 64 << 10 };
    int64_t low = reader->offset;
    int64_t high = frame_scanner_size(reader->scanner);
    enum read_status status = READ_END;
    while (status != READ_FAILED && high - low > NEAR) {
        int64_t middle = low + (high - low) / 2;
        status = probe(reader, middle, high, goal, error);
        *(status == READ_DONE ? &low : &high) = middle;
    }
    move_to(reader, low);
    return status != READ_FAILED;
}

bool segment_reader_seek_time(struct segment_reader *reader, int64_t time, struct error *error)
{
    struct search_goal goal = {.time = time};
    enum read_status status;
    if (!segment_reader_seek_end(reader, error))
        return false;
    /* Go back to the last segment that begins before the time. */
    while ((status = probe(reader, 0, SCAN_STEP, goal, error)) == READ_END &&
           (status = open_neighbour(reader, false, error)) == READ_DONE)
        continue;
    move_to(reader, 0);
    if (status == READ_FAILED || (status == READ_DONE && !bisect(reader, goal, error)))
        return false;
    struct file_position position;
    struct frame frame;
    do {
        position = segment_reader_tell(reader);
        status = segment_reader_next(reader, &frame, &(uint64_t){0}, error);
    } while (status == READ_DONE && frame.time < time);
    return status != READ_FAILED && segment_reader_seek(reader, position, error);
}

bool segment_reader_skip_run(struct segment_reader *reader, uint64_t run, struct error *error)
{
    return bisect(reader, (struct search_goal){.run = &run}, error);
}

enum read_status segment_reader_previous(struct segment_reader *reader, struct frame *frame,
                                         struct error *error)
{
    enum read_status status;
    while ((status = frame_scanner_previous(reader->scanner, reader->offset, frame, error)) ==
           READ_END) {
        move_to(reader, 0);
        if ((status = open_neighbour(reader, false, error)) != READ_DONE)
            return status;
    }
    if (status == READ_DONE)
        move_to(reader, frame->offset);
    return status;
}

enum read_status segment_reader_peek_before(struct segment_reader *reader, struct frame *frame,
                                            struct error *error)
{
    return frame_scanner_previous(reader->scanner, frame->offset, frame, error);
}

bool segment_reader_reread(struct segment_reader *reader, struct frame *frame, struct error *error)
{
    int64_t offset = frame->offset;
    enum read_status status =
        frame_scanner_next(reader->scanner, &offset, offset + 1, frame, error);
    return status == READ_DONE ||
           (status == READ_END && error_fail(error, "it was changed while it was read"));
}

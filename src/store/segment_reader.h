/* Reads the frames of a recording in order, across all of its segments or from a stream. */
#pragma once

#include "store/file_position.h"
#include "store/frame.h"
#include "store/read_status.h"
#include "util/error.h"

struct segment_reader;

/* Returns NULL on failure. The path must outlive the reader. */
struct segment_reader *segment_reader_open(const char *path, struct error *error);

/* Takes over the descriptor, which is that of a single file or of a stream. */
struct segment_reader *segment_reader_open_descriptor(int fd, bool stream);

/* Another reader of the same files, whose path is `path`. Not for a stream. */
struct segment_reader *segment_reader_duplicate(const struct segment_reader *reader,
                                                const char *path, struct error *error);
void segment_reader_close(struct segment_reader *reader);

/*
 * Reads the next frame, whose body is valid until the next read, and moves past it. Adds to
 * `*skipped` the number of bytes on the way that belong to no intact frame.
 */
enum read_status segment_reader_next(struct segment_reader *reader, struct frame *frame,
                                     uint64_t *skipped, struct error *error);

/* After READ_WAITING: whether the reader only paused in a long scan, and can go on at once. */
bool segment_reader_is_scanning(const struct segment_reader *reader);

/* The position of a frame that has just been read. */
struct file_position segment_reader_position_of(const struct segment_reader *reader,
                                                const struct frame *frame);

/* The segment and the offset at which the next read begins. */
struct file_position segment_reader_tell(const struct segment_reader *reader);

/*
 * Moves to a position or, if its segment has been deleted, to the start of the next segment. A
 * stream can go back only to the frame that has just been read.
 */
bool segment_reader_seek(struct segment_reader *reader, struct file_position position,
                         struct error *error);

/* The remaining functions do not work on a stream. */

bool segment_reader_seek_end(struct segment_reader *reader, struct error *error);

/* Moves past the last frame that is earlier than `time`, so that any damage after it is found. */
bool segment_reader_seek_time(struct segment_reader *reader, int64_t time, struct error *error);

/* Moves forward within the segment, to a little before the last frame of the current run. */
bool segment_reader_skip_run(struct segment_reader *reader, uint64_t run, struct error *error);

/* Reads the previous frame, and moves to its start. */
enum read_status segment_reader_previous(struct segment_reader *reader, struct frame *frame,
                                         struct error *error);

/* Replaces `*frame` with the frame before it in the same segment. The reader does not move. */
enum read_status segment_reader_peek_before(struct segment_reader *reader, struct frame *frame,
                                            struct error *error);

/* Reads `*frame` again, to make its body valid after a peek. The reader does not move. */
bool segment_reader_reread(struct segment_reader *reader, struct frame *frame, struct error *error);

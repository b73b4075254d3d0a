/*
 * Reads the snapshots of a recording, with memory that does not grow with the recording. The reader
 * gets frames from a segment_reader, which uses a frame_scanner, and hands them to a decoder.
 */
#pragma once

#include "data/snapshot.h"
#include "store/file_position.h"
#include "store/read_status.h"
#include "store/run_header.h"
#include "util/error.h"

struct reader;

/* Returns NULL on failure. Error messages begin with the path, which must outlive the reader. */
struct reader *reader_open(const char *path, struct error *error);

/* Takes over the descriptor of a `stream`, or else of a regular file. `name` serves as the path. */
struct reader *reader_open_descriptor(int fd, bool stream, const char *name);

/* A second reader of a file, at its start, with the same events and limits. NULL on failure. */
struct reader *reader_duplicate(const struct reader *reader, struct error *error);

/* Closes the stream, and takes over another that has later runs. */
void reader_replace_stream(struct reader *reader, int fd);
void reader_close(struct reader *reader);

/* Reads up to the first run header. Returns READ_END, and sets the error, if there is none. */
enum read_status reader_begin(struct reader *reader, struct error *error);

/* Reads the next snapshot, and adds to its `lost` the snapshots that are missing before it. */
enum read_status reader_next(struct reader *reader, struct snapshot **snapshot,
                             struct error *error);

/* The run header of the last snapshot that was read, with the selected events. */
const struct run_header *reader_header(const struct reader *reader);

/* Finds the events of the current run and, in a file, of the later runs within the time limits. */
bool reader_find_events(struct reader *reader, struct error *error);

/* A run of which only the events are set: those that were found, each under a unique name. */
const struct run *reader_all_events(const struct reader *reader);

/* Gives later snapshots these events. A count is unknown if its event was not recorded. */
void reader_select(struct reader *reader, const struct event_set *events);

/* When a new run begins, the tasks in `totals` that are still alive keep their ids. */
void reader_carry_over(struct reader *reader, const struct snapshot *totals);

/* What could not be read since the reader was last moved. */
struct damage {
    uint64_t bytes;
    uint64_t snapshots;
};

struct damage reader_damage(const struct reader *reader);

/* The number of frames that have been read, including heartbeats. */
uint64_t reader_frames(const struct reader *reader);

const char *reader_name(const struct reader *reader);
bool reader_is_stream(const struct reader *reader);

/* After READ_WAITING: whether the reader has reached the current end of a growing file. */
bool reader_is_at_end(const struct reader *reader);

struct period {
    int64_t start;
    int64_t end;
};

/* Sets time limits. The reader skips snapshots that end earlier, and stops at a later one. */
void reader_limit(struct reader *reader, struct period period);

/* Finds the period that is recorded within the time limits. In a file, this moves the reader. */
bool reader_extent(struct reader *reader, struct period *extent, struct error *error);

/* The remaining functions do not work on a stream. */

/* Moves to the first snapshot that ended at `time` or later. */
bool reader_seek_time(struct reader *reader, int64_t time, struct error *error);

/* The position of the last snapshot that was read. */
struct file_position reader_position(const struct reader *reader);

/* Moves to the snapshot at this position. */
bool reader_seek(struct reader *reader, const struct file_position *position, struct error *error);

/* Moves back to the previous snapshot, and gives its position and its size in the file. */
enum read_status reader_previous(struct reader *reader, struct file_position *position,
                                 size_t *bytes, struct error *error);

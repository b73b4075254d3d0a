/* Reads the snapshots of a recording. Its memory does not depend on the recording's length. */
#pragma once

#include "data/snapshot.h"
#include "store/file_position.h"
#include "store/run_header.h"
#include "util/error.h"

struct reader;

/* These return NULL on failure. The path or the name, which errors begin with, must outlive it. */
struct reader *reader_open(const char *path, struct error *error);

/* Takes over the descriptor. Unless it is a `stream`, it must be that of a file. */
struct reader *reader_open_descriptor(int fd, bool stream, const char *name, struct error *error);
void reader_close(struct reader *reader);

enum progress {
    READ_DONE,    /* it has what was asked for */
    READ_WAITING, /* not yet, but the recording goes on */
    READ_END,
    READ_FAILED,
};

/* Reads on to the first origin. READ_END, with an error, if this is no recording. */
enum progress reader_begin(struct reader *reader, struct error *error);

const char *reader_name(const struct reader *reader);

/* That of the last snapshot, with the selected events. */
const struct run_header *reader_header(const struct reader *reader);

/* Finds the events of the run at hand and, in a file, of the later runs within the limits. */
bool reader_find_events(struct reader *reader, struct error *error);

/* Only the events of this are set: those that were found, under the names that they go by. */
const struct run *reader_all_events(const struct reader *reader);

/* From now on, snapshots have these events: unknown where they were not recorded. */
void reader_select(struct reader *reader, const struct event_set *events);

/* When a new run begins, the tasks in these totals that still live keep their ids. */
void reader_carry_over(struct reader *reader, const struct snapshot *totals);

/* Snapshots that are missing before one are in its `lost`. */
enum progress reader_next(struct reader *reader, struct snapshot **snapshot, struct error *error);

/* What could not be read, since the last move. */
struct damage {
    uint64_t bytes;
    uint64_t snapshots;
};

struct damage reader_damage(const struct reader *reader);

/* How many frames it has met, heartbeats included. */
uint64_t reader_frames(const struct reader *reader);

bool reader_is_stream(const struct reader *reader);

/* After READ_WAITING: whether it has read all of a file that there is so far. */
bool reader_is_at_end(const struct reader *reader);

struct period {
    int64_t start;
    int64_t end;
};

/* From now on it passes over the snapshots that end before this, and stops at one that ends after.
 */
void reader_limit(struct reader *reader, struct period period);

/* The time that it covers within those limits. A file must be moved after this. */
bool reader_extent(struct reader *reader, struct period *extent, struct error *error);

/* The rest is for files. */

/* The next snapshot is then the first that ended at `time` or later. */
bool reader_go_to_time(struct reader *reader, int64_t time, struct error *error);

/* The position of the last snapshot that was read. */
struct file_position reader_position(const struct reader *reader);

/* The next snapshot is then the one at this position. */
bool reader_go_to(struct reader *reader, const struct file_position *position, struct error *error);

/* Moves before the previous snapshot, and gives its position and its size in the file. */
enum progress reader_back(struct reader *reader, struct file_position *position, size_t *bytes,
                          struct error *error);

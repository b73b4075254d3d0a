/*
 * The file or pipe that text goes to. A file gets only whole records, and a stalled reader of a
 * pipe cannot keep pmctop from ending on a signal.
 */
#pragma once

#include <stdint.h>

#include "util/error.h"
#include "util/string_buffer.h"

struct output_file {
    int fd;
    const char *name;
    bool regular;  /* a regular file never blocks and can be truncated */
    uint64_t size; /* the least size of a regular file, unless it was truncated */
    bool closed;   /* the reader has gone, or stayed stalled after a signal */
};

/*
 * A NULL path means standard output. For a FIFO, this waits for a reader until `stop_fd` is
 * readable. Close the file after a failure too.
 */
bool output_file_open(struct output_file *file, const char *path, int stop_fd, struct error *error);

/* Empties a file that was opened by its path. Until this call, the old content is intact. */
bool output_file_begin(const struct output_file *file, struct error *error);
bool output_file_close(struct output_file *file, struct error *error);

/* Whether the file was truncated since the last write. If so, the next write goes to its end. */
bool output_file_was_truncated(struct output_file *file);

/* `stop_fd` is -1, or is readable when the run should end. A closed pipe is not an error. */
bool output_file_write(struct output_file *file, const struct buffer *record, int stop_fd,
                       struct error *error);

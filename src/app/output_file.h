/* Where batch output goes. It gets whole records, and its reader cannot hold off a signal. */
#pragma once

#include <stdint.h>

#include "util/error.h"
#include "util/string_buffer.h"

struct output_file {
    int fd;
    const char *name;
    bool regular;  /* a file, which never blocks and can be cut back */
    uint64_t size; /* that such a file has at least, unless someone has cut it */
    bool closed;   /* its reader has gone, or has stalled through a signal */
};

/*
 * A NULL path is standard output. It waits for the reader of a FIFO, until `stop` is readable.
 * Close it after a failure too.
 */
bool output_file_open(struct output_file *sink, const char *path, int stop, struct error *error);

/* Empties the file of a path, which up to here has lost nothing. */
bool output_file_begin(const struct output_file *sink, struct error *error);
bool output_file_close(struct output_file *sink, struct error *error);

/* Whether the file has been cut since the last write. If so, the next write goes to its end. */
bool output_file_was_cut(struct output_file *sink);

/* `stop` is readable when the run should end, or is -1. A reader that has gone is no error. */
bool output_file_write(struct output_file *sink, const struct buffer *record, int stop,
                       struct error *error);

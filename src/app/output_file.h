/* Where batch output goes. It gets whole records, and its reader cannot hold off a signal. */
#pragma once

#include <stdint.h>

#include "util/error.h"
#include "util/string_buffer.h"

struct sink {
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
bool sink_open(struct sink *sink, const char *path, int stop, struct error *error);

/* Empties the file of a path, which up to here has lost nothing. */
bool sink_begin(const struct sink *sink, struct error *error);
bool sink_close(struct sink *sink, struct error *error);

/* Whether the file has been cut since the last write. If so, the next write goes to its end. */
bool sink_was_cut(struct sink *sink);

/* `stop` is readable when the run should end, or is -1. A reader that has gone is no error. */
bool sink_write(struct sink *sink, const struct buffer *record, int stop, struct error *error);

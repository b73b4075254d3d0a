/* Where batch output goes. It gets whole records, and its reader cannot hold off a signal. */
#pragma once

#include "util/buffer.h"
#include "util/error.h"

struct sink {
    int fd;
    const char *name;
    bool regular; /* a file, which never blocks and can be cut back */
    bool closed;  /* its reader has gone, or has stalled through a signal */
};

/*
 * A NULL path is standard output. It waits for the reader of a FIFO, until `signals` is readable.
 * Close it after a failure too.
 */
bool sink_open(struct sink *sink, const char *path, int signals, struct error *error);

/* Empties the file of a path, which up to here has lost nothing. */
bool sink_begin(const struct sink *sink, struct error *error);
bool sink_close(struct sink *sink, struct error *error);

/* `signals` is readable when the run should end, or is -1. A reader that has gone is no error. */
bool sink_write(struct sink *sink, const struct buffer *record, int signals, struct error *error);

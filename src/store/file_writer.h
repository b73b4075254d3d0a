/*
 * Creates, appends to and rotates the files of a recording. A recorder may run as root in a folder
 * that others can write to. So it follows no link, and writes only to a file that it made or owns.
 */
#pragma once

#include "store/segments.h"
#include "util/string_buffer.h"

enum if_exists { IF_EXISTS_FAIL, IF_EXISTS_APPEND, IF_EXISTS_ARCHIVE, IF_EXISTS_OVERWRITE };

struct file_writer_options {
    enum if_exists if_exists;
    uint64_t max_size; /* of a segment; 0 for no rotation */
    uint64_t keep;     /* rotated segments; 0 for all */
};

struct file_writer {
    const char *path;
    struct file_writer_options options;
    struct segments segments;
    int fd;
    uint64_t size;
    bool unused; /* the writer created FILE, and has written nothing to it */
};

/* The name of each value of enum if_exists. Returns NULL past the last. */
const char *if_exists_name(size_t index);

/*
 * Locks FILE, but does not yet change an existing recording. The path must outlive the writer.
 * Call file_writer_close after a failure too.
 */
bool file_writer_open(struct file_writer *writer, const char *path,
                      const struct file_writer_options *options, struct error *error);

/* Archives or removes the old recording, if the options ask for that. */
bool file_writer_begin(struct file_writer *writer, struct error *error);

/* Whether this many more bytes would keep the segment within `max_size`. */
bool file_writer_fits(const struct file_writer *writer, size_t bytes);
bool file_writer_is_deleted(const struct file_writer *writer);
bool file_writer_rotate(struct file_writer *writer, struct error *error);

/* Writes all of the frames, or none. */
bool file_writer_write(struct file_writer *writer, const struct buffer *frames,
                       struct error *error);

/* Waits for the data to reach the disk. Removes FILE if the writer created it and never wrote. */
bool file_writer_close(struct file_writer *writer, struct error *error);

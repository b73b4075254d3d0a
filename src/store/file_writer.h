/*
 * The files of a recording, from the recorder's side. It may run as root in a folder that others
 * can write to, so it follows no link, and writes only to a file that it made or that is its own.
 */
#pragma once

#include "store/segments.h"
#include "util/string_buffer.h"

enum if_exists { IF_EXISTS_FAIL, IF_EXISTS_APPEND, IF_EXISTS_ARCHIVE, IF_EXISTS_OVERWRITE };

struct journal_options {
    enum if_exists if_exists;
    uint64_t max_size; /* of a volume; 0 for no rotation */
    uint64_t keep;     /* rotated volumes; 0 for all */
};

struct journal {
    const char *path;
    struct journal_options options;
    struct volumes volumes;
    int fd;
    uint64_t size;
    bool unused; /* it made FILE, and has written nothing */
};

/* The name of each choice in turn. Returns NULL past the last. */
const char *if_exists_name(size_t index);

/* Locks FILE, and changes no recording. The path must outlive it. Close it after a failure too. */
bool journal_open(struct journal *journal, const char *path, const struct journal_options *options,
                  struct error *error);

/* Archives or removes the old recording, if that was asked for. */
bool journal_begin(struct journal *journal, struct error *error);

/* Whether the volume has room for this many more bytes. */
bool journal_has_room(const struct journal *journal, size_t bytes);
bool journal_is_deleted(const struct journal *journal);
bool journal_rotate(struct journal *journal, struct error *error);

/* Writes all of the frames, or none. */
bool journal_write(struct journal *journal, const struct buffer *frames, struct error *error);

/* It waits for the disk, and removes a FILE that was never used. */
bool journal_close(struct journal *journal, struct error *error);

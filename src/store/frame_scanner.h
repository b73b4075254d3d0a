/* Finds the intact frames in one file or stream, and skips any other bytes between them. */
#pragma once

#include "store/frame.h"
#include "store/read_status.h"
#include "util/error.h"

struct frame_scanner;

/* Takes over `fd`. A stream is read once and in order, and the scanner never waits for it. */
struct frame_scanner *frame_scanner_new(int fd, bool stream);
void frame_scanner_free(struct frame_scanner *scanner);
int frame_scanner_fd(const struct frame_scanner *scanner);

/*
 * Finds the first frame that begins at or after `*offset`, and before `limit`. The frame's body is
 * valid until the next call. `*offset` becomes the frame's start or, after READ_END, the first
 * place where a frame may yet appear.
 */
enum read_status frame_scanner_next(struct frame_scanner *scanner, int64_t *offset, int64_t limit,
                                    struct frame *frame, struct error *error);

/* Finds the last frame that begins before the offset `before`. Not for a stream. */
enum read_status frame_scanner_previous(struct frame_scanner *scanner, int64_t before,
                                        struct frame *frame, struct error *error);

/* The size of a file, or the number of bytes that have been read from a stream. */
int64_t frame_scanner_size(const struct frame_scanner *scanner);

/* Whether a recorder still has the file locked, or the stream is still open. */
bool frame_scanner_may_grow(const struct frame_scanner *scanner);

/* Gives a file's first frame without its body, or READ_END if it is no recording. Closes `fd`. */
enum read_status frame_scanner_first(int fd, struct frame *frame, struct error *error);

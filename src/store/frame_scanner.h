/* Finds the intact frames in a file or a stream, whatever lies between them. */
#pragma once

#include "store/frame.h"
#include "util/error.h"

/* A file in which no intact frame begins within this many bytes is no recording. */
enum { TAPE_PREAMBLE_MAX = 16 << 20 };

/* A frame that overlaps this many damaged ones is taken for damaged too. */
enum { TAPE_OVERLAPS_MAX = 8 };

struct stretch {
    int64_t start;
    int64_t end;
};

/* Set the first two fields, and zero the rest. */
struct tape {
    int fd;
    bool stream; /* it is read once and in order, and never waited for */
    bool ended;  /* of a stream */

    int64_t start; /* where the bytes at hand begin */
    char *bytes;
    size_t length;
    size_t capacity;

    struct stretch damaged[TAPE_OVERLAPS_MAX]; /* frames with a sound header, but no sound body */
};

enum search { SEARCH_FOUND, SEARCH_NOTHING, SEARCH_FAILED };

/*
 * The first frame that begins at `*offset` or later, and before `limit`. `*offset` becomes its
 * start; or if there is none, the first place where one may yet appear. A frame's body is valid
 * until the next call.
 */
enum search tape_next(struct tape *tape, int64_t *offset, int64_t limit, struct frame *frame,
                      struct error *error);

/* The first frame of a file, without its body. Takes over `fd`. NOTHING if it is no recording. */
enum search tape_first(int fd, struct frame *frame, struct error *error);

/* The last frame of a file that begins before `*offset`, which becomes its start. */
enum search tape_previous(struct tape *tape, int64_t *offset, struct frame *frame,
                          struct error *error);

/* The bytes of a file, or those that a stream has brought. */
int64_t tape_size(const struct tape *tape);

/* Whether a recorder still has the file, or the stream is still open. */
bool tape_may_grow(const struct tape *tape);

void tape_close(struct tape *tape);

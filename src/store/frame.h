/* Writes and checks frames, which are the units of a recording. See doc/format.md. */
#pragma once

#include <stdint.h>

#include "util/string_buffer.h"

#define FRAME_MAGIC "\x89PMCTOP" /* includes the terminating zero */

enum {
    FORMAT_VERSION = 1,
    FRAME_MAGIC_SIZE = sizeof FRAME_MAGIC,
    FRAME_HEADER_SIZE = 56,
    FRAME_CONTENT_MAX = 64 << 20, /* before it is compressed */
    FRAME_BODY_MAX = 65 << 20,
    FRAME_PREAMBLE_MAX = 16 << 20, /* a recording has an intact frame within this many bytes */
};

/* Times stay below the year 2116, so that sums of times cannot overflow. */
#define FRAME_TIME_MAX (UINT64_C(1) << 62)

enum frame_kind { FRAME_RUN_HEADER = 1, FRAME_SNAPSHOT, FRAME_HEARTBEAT };

struct frame {
    uint32_t kind;
    uint32_t block; /* a snapshot is compressed against the run header of its run and block */
    uint64_t run;
    uint64_t number; /* of the snapshot; in other kinds of frame, of the next snapshot */
    int64_t time;
    size_t length; /* of the body */
    const char *body;
    int64_t offset; /* where a frame_scanner found the frame */
};

/* The size of the frame's header and body together. */
static inline size_t frame_size(const struct frame *frame)
{
    return FRAME_HEADER_SIZE + frame->length;
}

void frame_write(struct buffer *out, const struct frame *frame);

enum frame_state {
    FRAME_INTACT,
    FRAME_SHORT, /* the bytes end early; `length` is set if the frame's header is complete */
    FRAME_BROKEN,
    FRAME_NEWER, /* the frame has a later format, whose number is put in `kind` */
};

/* Checks the frame at the start of `bytes`. The frame's body then points into `bytes`. */
enum frame_state frame_read(struct frame *frame, const char *bytes, size_t length);

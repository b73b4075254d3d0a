/* The unit of a recording: a header that can be found among any bytes, and a body. doc/format.md */
#pragma once

#include <stdint.h>

#include "util/string_buffer.h"

#define FRAME_MAGIC "\x89PMCTOP" /* with its zero */

enum {
    FORMAT_VERSION = 1,
    FRAME_MAGIC_SIZE = sizeof FRAME_MAGIC,
    FRAME_HEADER_SIZE = 56,
    FRAME_CONTENT_MAX = 64 << 20, /* before it is compressed */
    FRAME_BODY_MAX = 65 << 20,
};

/* Times stay below the year 2116, and so far from overflow. */
#define FRAME_TIME_MAX (UINT64_C(1) << 62)

enum frame_kind { FRAME_RUN_HEADER = 1, FRAME_SNAPSHOT, FRAME_HEARTBEAT };

struct frame {
    uint32_t kind;
    uint32_t block; /* snapshots are compressed against the origin that has their run and block */
    uint64_t run;
    uint64_t number; /* of the snapshot, or of the next one */
    int64_t time;
    size_t length;
    const char *body;
};

/* With its header. */
static inline size_t frame_size(const struct frame *frame)
{
    return FRAME_HEADER_SIZE + frame->length;
}

/* Adds the header and the body. */
void frame_write(struct buffer *out, const struct frame *frame);

enum frame_state {
    FRAME_INTACT,
    FRAME_SHORT, /* its `length` is set if the header was whole */
    FRAME_BROKEN,
    FRAME_NEWER, /* of a later format, whose number is in its `kind` */
};

/* Checks the frame at the start of `bytes`, into which its body then points. */
enum frame_state frame_read(struct frame *frame, const char *bytes, size_t length);

/* Numbers and texts as bytes that are the same on every architecture. */
#pragma once

#include <stdint.h>

#include "util/string_buffer.h"

/* Seven bits in each byte, the lowest first. */
void wire_put(struct buffer *out, uint64_t number);

/* Its bytes, and a zero. */
void wire_put_text(struct buffer *out, const char *text);

/* Bytes that are being read. A failure is remembered, and all that is read after it is 0 or "". */
struct wire {
    const char *at;
    const char *end;
    bool failed;
};

uint64_t wire_get(struct wire *wire);

static inline uint64_t wire_get_up_to(struct wire *wire, uint64_t most)
{
    uint64_t number = wire_get(wire);
    if (number <= most)
        return number;
    wire->failed = true;
    return 0;
}

/* It points into the bytes. */
const char *wire_get_text(struct wire *wire);

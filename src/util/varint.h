/* Writes and reads variable-length integers, and texts, the same way on every architecture. */
#pragma once

#include <stdint.h>

#include "util/string_buffer.h"

/* Writes seven bits in each byte, the lowest bits first. */
static inline void varint_write(struct buffer *out, uint64_t number)
{
    enum { BYTES_MAX = 10 };
    if (out->capacity - out->length <= BYTES_MAX)
        buffer_reserve(out, BYTES_MAX);
    char *at = out->data + out->length;
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    *at = '\0';
    out->length = (size_t)(at - out->data);
}

/* Writes a number that is near `expected`, on either side, in few bytes. */
static inline void varint_write_difference(struct buffer *out, uint64_t number, uint64_t expected)
{
    uint64_t difference = number - expected;
    varint_write(out, difference << 1 ^ -(difference >> 63));
}

/* Writes the text with its terminating zero. */
void varint_write_text(struct buffer *out, const char *text);

/* Once a read has failed, every later read gives 0 or "". So a parser checks `failed` only once. */
struct varint_reader {
    const char *at;
    const char *end;
    bool failed;
};

static inline struct varint_reader varint_reader_of(const struct buffer *bytes)
{
    return (struct varint_reader){bytes->data, bytes->data + bytes->length, false};
}

static inline uint64_t varint_read(struct varint_reader *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; !in->failed && in->at < in->end; shift += 7) {
        unsigned char byte = (unsigned char)*in->at++;
        /* The tenth byte can hold only one more bit, and must be the last. */
        if (shift == 63 && byte > 1)
            break;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    in->failed = true;
    return 0;
}

/* Fails if the number is above `max`. */
static inline uint64_t varint_read_up_to(struct varint_reader *in, uint64_t max)
{
    uint64_t number = varint_read(in);
    if (number <= max)
        return number;
    in->failed = true;
    return 0;
}

static inline uint64_t varint_read_difference(struct varint_reader *in, uint64_t expected)
{
    uint64_t stored = varint_read(in);
    return expected + (stored >> 1 ^ -(stored & 1));
}

/* The result points into the input. */
const char *varint_read_text(struct varint_reader *in);

#include "store/frame.h"

#include <string.h>
#include <zlib.h>

/* The offsets of the fields in a frame's header. Each field ends where the next one begins. */
enum {
    AT_VERSION = 8,
    AT_INVERSE = 10,
    AT_KIND = 12,
    AT_BLOCK = 16,
    AT_LENGTH = 20,
    AT_RUN = 24,
    AT_NUMBER = 32,
    AT_TIME = 40,
    AT_BODY_SUM = 48,
    AT_HEADER_SUM = 52,
};

static void put(char *header, int from, int to, uint64_t number)
{
    for (; from < to; from++, number >>= 8)
        header[from] = (char)number;
}

static uint64_t get(const char *header, int from, int to)
{
    uint64_t number = 0;
    while (to > from)
        number = number << 8 | (unsigned char)header[--to];
    return number;
}

static uint64_t checksum(const char *bytes, size_t length)
{
    return crc32(0, (const unsigned char *)bytes, (unsigned)length);
}

void frame_write(struct buffer *out, const struct frame *frame)
{
    char header[FRAME_HEADER_SIZE] = FRAME_MAGIC;
    put(header, AT_VERSION, AT_INVERSE, FORMAT_VERSION);
    put(header, AT_INVERSE, AT_KIND, ~(uint64_t)FORMAT_VERSION);
    put(header, AT_KIND, AT_BLOCK, frame->kind);
    put(header, AT_BLOCK, AT_LENGTH, frame->block);
    put(header, AT_LENGTH, AT_RUN, frame->length);
    put(header, AT_RUN, AT_NUMBER, frame->run);
    put(header, AT_NUMBER, AT_TIME, frame->number);
    put(header, AT_TIME, AT_BODY_SUM, (uint64_t)frame->time);
    put(header, AT_BODY_SUM, AT_HEADER_SUM, checksum(frame->body, frame->length));
    put(header, AT_HEADER_SUM, FRAME_HEADER_SIZE, checksum(header, AT_HEADER_SUM));
    buffer_add_bytes(out, header, sizeof header);
    buffer_add_bytes(out, frame->body, frame->length);
}

enum frame_state frame_read(struct frame *frame, const char *bytes, size_t length)
{
    *frame = (struct frame){0};
    if (memcmp(bytes, FRAME_MAGIC, MIN(length, (size_t)FRAME_MAGIC_SIZE)) != 0)
        return FRAME_BROKEN;
    if (length < AT_KIND)
        return FRAME_SHORT;
    /* A later format may have other checksums, so only the inverse tells it from damage. */
    uint64_t version = get(bytes, AT_VERSION, AT_INVERSE);
    if ((version ^ get(bytes, AT_INVERSE, AT_KIND)) != 0xffff || version == 0)
        return FRAME_BROKEN;
    if (version > FORMAT_VERSION) {
        frame->kind = (uint32_t)version;
        return FRAME_NEWER;
    }
    if (length < FRAME_HEADER_SIZE)
        return FRAME_SHORT;
    if (get(bytes, AT_HEADER_SUM, FRAME_HEADER_SIZE) != checksum(bytes, AT_HEADER_SUM) ||
        get(bytes, AT_LENGTH, AT_RUN) > FRAME_BODY_MAX ||
        get(bytes, AT_TIME, AT_BODY_SUM) >= FRAME_TIME_MAX)
        return FRAME_BROKEN;
    *frame = (struct frame){
        .kind = (uint32_t)get(bytes, AT_KIND, AT_BLOCK),
        .block = (uint32_t)get(bytes, AT_BLOCK, AT_LENGTH),
        .run = get(bytes, AT_RUN, AT_NUMBER),
        .number = get(bytes, AT_NUMBER, AT_TIME),
        .time = (int64_t)get(bytes, AT_TIME, AT_BODY_SUM),
        .length = (size_t)get(bytes, AT_LENGTH, AT_RUN),
        .body = bytes + FRAME_HEADER_SIZE,
    };
    if (length - FRAME_HEADER_SIZE < frame->length)
        return FRAME_SHORT;
    return get(bytes, AT_BODY_SUM, AT_HEADER_SUM) == checksum(frame->body, frame->length)
               ? FRAME_INTACT
               : FRAME_BROKEN;
}

#include "store/section.h"

#include <endian.h>
#include <string.h>

void section_write_bytes(struct buffer *out, struct buffer *bytes)
{
    varint_write(out, bytes->length);
    if (bytes->data)
        buffer_add_bytes(out, bytes->data, bytes->length);
    buffer_free(bytes);
}

struct varint_reader section_read_bytes(struct varint_reader *in)
{
    uint64_t length = varint_read(in);
    in->failed |= length > (uint64_t)(in->end - in->at);
    const char *start = in->at;
    in->at += in->failed ? 0 : length;
    return (struct varint_reader){start, in->at, in->failed};
}

uint64_t section_read(struct varint_reader *in, struct varint_reader *content)
{
    uint64_t tag = varint_read(in);
    if (tag != SECTION_TAG_END)
        *content = section_read_bytes(in);
    return in->failed ? SECTION_TAG_END : tag;
}

void section_write_trailer(struct buffer *out, size_t sections_size)
{
    uint32_t size = htole32((uint32_t)sections_size);
    buffer_add_bytes(out, (const char *)&size, sizeof size);
}

struct varint_reader section_find_by_trailer(struct varint_reader *in, enum section_tag tag)
{
    uint32_t size = 0;
    size_t left = (size_t)(in->end - in->at);
    if (left >= sizeof size)
        memcpy(&size, in->end - sizeof size, sizeof size);
    in->failed |= (uint64_t)le32toh(size) + sizeof size > left;
    if (in->failed)
        return (struct varint_reader){0};
    const char *end = in->end - sizeof size;
    struct varint_reader sections = {end - le32toh(size), end, false};
    struct varint_reader content;
    for (uint64_t found; (found = section_read(&sections, &content)) != SECTION_TAG_END;)
        if (found == tag)
            return content;
    return (struct varint_reader){0};
}

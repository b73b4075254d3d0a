#include "store/section.h"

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

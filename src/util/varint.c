#include "util/varint.h"

#include <string.h>

void varint_write_text(struct buffer *out, const char *text)
{
    buffer_add_bytes(out, text, strlen(text) + 1);
}

const char *varint_read_text(struct varint_reader *in)
{
    const char *text = in->at;
    const char *end = in->failed ? NULL : memchr(text, '\0', (size_t)(in->end - text));
    in->failed = !end;
    if (!end)
        return "";
    in->at = end + 1;
    return text;
}

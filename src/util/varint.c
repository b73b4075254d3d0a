#include "util/varint.h"

#include <string.h>

void varint_write_text(struct buffer *out, const char *text)
{
    buffer_add_bytes(out, text, strlen(text) + 1);
}

uint64_t varint_read_long(struct varint_reader *in)
{
    uint64_t number = 0;
    const char *at = in->at;
    for (unsigned shift = 0; !in->failed && at < in->end; shift += 7) {
        unsigned char byte = (unsigned char)*at++;
        /* The tenth byte can hold only one more bit, and must be the last. */
        if (shift == 63 && byte > 1)
            break;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            in->at = at;
            return number;
        }
    }
    in->failed = true;
    return 0;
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

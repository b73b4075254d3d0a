#include "store/varint.h"

#include <string.h>

void wire_put(struct buffer *out, uint64_t number)
{
    char bytes[10];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    buffer_add_bytes(out, bytes, length);
}

void wire_put_text(struct buffer *out, const char *text)
{
    buffer_add_bytes(out, text, strlen(text) + 1);
}

uint64_t wire_get(struct wire *wire)
{
    uint64_t number = 0;
    for (unsigned shift = 0; !wire->failed && wire->at < wire->end; shift += 7) {
        unsigned char byte = (unsigned char)*wire->at++;
        /* The tenth byte has room for one bit, and is the last. */
        if (shift == 63 && byte > 1)
            break;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    wire->failed = true;
    return 0;
}

const char *wire_get_text(struct wire *wire)
{
    const char *text = wire->at;
    const char *end = wire->failed ? NULL : memchr(text, '\0', (size_t)(wire->end - text));
    wire->failed = !end;
    if (!end)
        return "";
    wire->at = end + 1;
    return text;
}

#include "output/json_writer.h"

#include "data/count.h"
#include "util/unicode.h"

enum { JSON_SCHEMA = 1 };

void json_begin(struct buffer *out, const char *type)
{
    buffer_format(out, "{\"schema\":%d", JSON_SCHEMA);
    json_text(out, "type", type);
}

void json_add_string(struct buffer *out, const char *text)
{
    buffer_add(out, "\"");
    while (*text) {
        uint32_t character = unicode_next(&text);
        if (character == '"' || character == '\\')
            buffer_format(out, "\\%c", (char)character);
        else if (unicode_is_control(character))
            buffer_format(out, "\\u%04x", character);
        else
            unicode_add(out, character);
    }
    buffer_add(out, "\"");
}

void json_separate(struct buffer *out)
{
    if (out->length == 0)
        return;
    char last = out->data[out->length - 1];
    if (last != '{' && last != '[')
        buffer_add(out, ",");
}

void json_key(struct buffer *out, const char *key)
{
    json_separate(out);
    buffer_add(out, "\"");
    buffer_add(out, key);
    buffer_add(out, "\":");
}

void json_text(struct buffer *out, const char *key, const char *text)
{
    json_key(out, key);
    if (text)
        json_add_string(out, text);
    else
        buffer_add(out, "null");
}

void json_open(struct buffer *out, const char *key)
{
    json_key(out, key);
    buffer_add(out, "{");
}

void json_flag(struct buffer *out, const char *key, bool flag)
{
    json_key(out, key);
    buffer_add(out, flag ? "true" : "false");
}

void json_quality(struct buffer *out, const char *key, unsigned quality)
{
    if (!quality)
        return;
    json_key(out, key);
    buffer_add(out, "[");
    for (unsigned bit = 0; bit < QUALITY_FLAGS; bit++) {
        if (quality & 1U << bit) {
            json_separate(out);
            json_add_string(out, quality_name(bit));
        }
    }
    buffer_add(out, "]");
}

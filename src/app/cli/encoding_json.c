#include "app/cli/encoding_json.h"

#include <inttypes.h>

#include "output/json_writer.h"
#include "util/text.h"

static void add_hex(struct buffer *out, const char *key, const struct encoding *encoding,
                    uint64_t value)
{
    char text[24];
    text_format(text, sizeof text, "0x%" PRIx64, value);
    json_text(out, key, encoding ? text : NULL);
}

void encoding_json_write(struct buffer *out, const struct encoding *encoding)
{
    json_key(out, "type");
    buffer_format(out, encoding ? "%" PRIu32 : "null", encoding ? encoding->type : 0);
    add_hex(out, "config", encoding, encoding ? encoding->config : 0);
    add_hex(out, "config1", encoding, encoding ? encoding->config1 : 0);
    add_hex(out, "config2", encoding, encoding ? encoding->config2 : 0);
}

#include "output/report/html_text.h"

#include "util/unicode.h"

void html_add_text(struct buffer *out, const char *text)
{
    while (*text) {
        uint32_t character = unicode_visible(unicode_next(&text));
        if (character == '<' || character == '>' || character == '&' || character == '\'')
            buffer_format(out, "&#%u;", character);
        else
            unicode_add(out, character);
    }
}

#include "util/unicode.h"

#include <langinfo.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { CONTROL_PICTURES = 0x2400, ELLIPSIS = 0x2026 };
enum { LINES_FIRST = 0x2500, BLOCKS_LAST = 0x259f, BRAILLE_FIRST = 0x2800, BRAILLE_LAST = 0x28ff };

/* mbrtowc would not do, because JSON and CSV are UTF-8 in every locale. */
uint32_t unicode_next(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return UNICODE_REPLACEMENT;
    int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t character = bytes[0] & (0x3fU >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return UNICODE_REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3fU);
    }
    if (character < least[more] || character > 0x10ffff || (character & ~0x7ffU) == 0xd800)
        return UNICODE_REPLACEMENT;
    *text += more;
    return character;
}

void unicode_add(struct buffer *buffer, uint32_t character)
{
    static const unsigned lead[] = {0, 0xc0, 0xe0, 0xf0};
    char bytes[4];
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    for (int i = more; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(lead[more] | character);
    buffer_add_bytes(buffer, bytes, (size_t)more + 1);
}

bool unicode_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) || character == 0x061c ||
           character == 0x200e || character == 0x200f ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

uint32_t unicode_visible(uint32_t character)
{
    if (character < 0x20)
        return CONTROL_PICTURES + character;
    return unicode_is_control(character) ? UNICODE_REPLACEMENT : character;
}

bool unicode_locale(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* Returns the next character as it is drawn, and gives its width in `*cells`. */
static uint32_t next_glyph(const char **text, bool ascii, int *cells)
{
    *cells = 1;
    if (**text >= ' ' && **text <= '~')
        return unicode_next(text);
    uint32_t character = unicode_visible(unicode_next(text));
    if (ascii)
        return '?';
    /* The charts' lines, bars and dots are the most common case, and need no call of wcwidth. */
    if ((character >= LINES_FIRST && character <= BLOCKS_LAST) ||
        (character >= BRAILLE_FIRST && character <= BRAILLE_LAST))
        return character;
    /* Terminals disagree on combining and joining characters, and a column would shift. */
    int width = wcwidth((wchar_t)character);
    if (width < 1)
        return UNICODE_REPLACEMENT;
    *cells = width;
    return character;
}

/* Returns the width of the text, but stops counting once the width exceeds `limit`. */
static int measure(const char *text, bool ascii, int limit)
{
    int width = 0;
    while (*text && width <= limit) {
        int cells;
        next_glyph(&text, ascii, &cells);
        width += cells;
    }
    return width;
}

int unicode_width(const char *text, bool ascii)
{
    return measure(text, ascii, INT32_MAX - 2);
}

size_t unicode_prefix(const char *text, int width, bool ascii)
{
    const char *end = text;
    for (const char *next = text; *next; end = next) {
        int cells;
        next_glyph(&next, ascii, &cells);
        if ((width -= cells) < 0)
            break;
    }
    return (size_t)(end - text);
}

int unicode_fit(struct buffer *buffer, const char *text, int width, bool ascii)
{
    if (width <= 0)
        return 0;
    bool cut = strlen(text) > (size_t)width && measure(text, ascii, width) > width;
    int used = 0;
    while (*text) {
        int cells;
        uint32_t glyph = next_glyph(&text, ascii, &cells);
        if (used + cells > width - cut)
            break;
        unicode_add(buffer, glyph);
        used += cells;
    }
    if (cut)
        unicode_add(buffer, ascii ? '+' : ELLIPSIS);
    return used + cut;
}

static uint32_t next_lower(const char **text)
{
    uint32_t character = unicode_next(text);
    if (character >= 'A' && character <= 'Z')
        return character - 'A' + 'a';
    return character < 0x80 ? character : towlower(character);
}

static bool starts_with(const char *text, const char *part)
{
    while (*part)
        if (!*text || next_lower(&text) != next_lower(&part))
            return false;
    return true;
}

bool unicode_contains(const char *text, const char *part)
{
    while (!starts_with(text, part)) {
        if (!*text)
            return false;
        unicode_next(&text);
    }
    return true;
}

#include "util/user_text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/file.h"
#include "util/unicode.h"

static bool read_bytes(const char *path, size_t limit, struct buffer *bytes, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    char block[16384];
    ssize_t got = -1;
    while (fd >= 0 && bytes->length <= limit && (got = read(fd, block, sizeof block)) > 0)
        buffer_add_bytes(bytes, block, (size_t)got);
    if (got < 0) {
        enum error_kind kind = error_is_shortage(errno) ? ERROR_FAILED : ERROR_USAGE;
        error_system(error, "cannot read %s", path);
        error->kind = kind;
    }
    file_close(&fd);
    if (got >= 0 && bytes->length > limit)
        return error_usage(error, "%s is too large: the limit is %zu MiB", path, limit >> 20);
    return got >= 0;
}

enum charset { CHARSET_UTF8, CHARSET_UTF16_LITTLE, CHARSET_UTF16_BIG };

/* pmctop's files begin with ASCII, so a zero byte reveals UTF-16 that has no byte order mark. */
static enum charset detect_charset(const unsigned char *bytes, size_t length)
{
    if (length < 2)
        return CHARSET_UTF8;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return CHARSET_UTF16_LITTLE;
    return (bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]) ? CHARSET_UTF16_BIG
                                                                             : CHARSET_UTF8;
}

static uint32_t next_unit(const unsigned char **at, const unsigned char *end, enum charset charset)
{
    const unsigned char *bytes = *at;
    *at = MIN(bytes + 2, end);
    if (end - bytes < 2)
        return UNICODE_REPLACEMENT;
    return charset == CHARSET_UTF16_BIG ? (uint32_t)bytes[0] << 8 | bytes[1]
                                        : (uint32_t)bytes[1] << 8 | bytes[0];
}

/* A byte that is not UTF-8 is read as Latin-1, which an older editor may use in a comment. */
static uint32_t next_character(const unsigned char **at, const unsigned char *end,
                               enum charset charset)
{
    if (charset == CHARSET_UTF8) {
        const char *text = (const char *)*at;
        uint32_t character = unicode_next(&text);
        character = text == (const char *)*at + 1 ? **at : character;
        *at = (const unsigned char *)text;
        return character;
    }
    uint32_t high = next_unit(at, end, charset);
    if (high >> 11 != 0xd800 >> 11)
        return high;
    uint32_t low = next_unit(at, end, charset);
    if (high >= 0xdc00 || low >> 10 != 0xdc00 >> 10)
        return UNICODE_REPLACEMENT;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

static bool decode(const struct buffer *bytes, struct buffer *text)
{
    enum { BYTE_ORDER_MARK = 0xfeff, NO_BREAK_SPACE = 0xa0 };
    const unsigned char *at = (const unsigned char *)bytes->data;
    const unsigned char *end = at + bytes->length;
    enum charset charset = detect_charset(at, bytes->length);
    for (uint32_t previous = 0, character; at < end; previous = character) {
        character = next_character(&at, end, charset);
        if (character == 0)
            return false;
        if (character == '\r' || character == NO_BREAK_SPACE)
            unicode_add(text, character == '\r' ? '\n' : ' ');
        else if (character != BYTE_ORDER_MARK && !(character == '\n' && previous == '\r'))
            unicode_add(text, character);
    }
    return true;
}

bool user_text_file_read(const char *path, size_t limit, struct buffer *text, struct error *error)
{
    struct buffer bytes = {0};
    buffer_add(text, "");
    bool done = read_bytes(path, limit, &bytes, error) &&
                (bytes.length == 0 || decode(&bytes, text) ||
                 error_usage(error, "%s is not text in UTF-8 or UTF-16: it has a zero byte", path));
    buffer_free(&bytes);
    return done;
}

#include "config/ini.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/string_buffer.h"
#include "util/text.h"

/* inih silently truncates a longer section name. */
enum { SECTION_MAX = 48 };

struct reader {
    const char *rest;
    ini_callback *callback;
    void *context;
    struct error *error;
    int failed_line; /* 0 until an error, after which no more lines are read */

    /* These describe the line that inih is parsing. */
    int line;
    bool continues;
    const char *tail; /* the end of the line, which did not fit inih's buffer */
    size_t tail_length;
};

static const char blanks[] = " \t";

/* Users indent keys too, and inih would read such a line as more of the previous value. */
static bool starts_entry(const char *line)
{
    const char *after = line + strcspn(line, " \t=<>!\n");
    after += strspn(after, blanks);
    return *line == '[' || (after > line && after[0] == '=' && after[1] != '=');
}

/* Returns the length of a line without its trailing comment and blanks. */
static size_t content_length(const char *line)
{
    size_t length = 0;
    while (line[length] && line[length] != '\n' &&
           !(strchr(";#", line[length]) && (length == 0 || strchr(blanks, line[length - 1]))))
        length++;
    while (length > 0 && strchr(blanks, line[length - 1]))
        length--;
    return length;
}

static bool read_section(struct reader *reader, const char *line, size_t length)
{
    char section[SECTION_MAX + 1];
    if (line[length - 1] != ']' || length > SECTION_MAX + 2)
        return error_usage(reader->error, "a section is [KIND NAME], of at most %d characters",
                           SECTION_MAX);
    text_copy(section, length - 1, line + 1);
    return reader->callback(&(struct ini_entry){section, .line = reader->line}, reader->context,
                            reader->error);
}

static char *next_line(char *buffer, int size, void *stream)
{
    struct reader *reader = stream;
    if (!*reader->rest || reader->failed_line)
        return NULL;
    const char *line = reader->rest + strspn(reader->rest, blanks);
    size_t length = content_length(line);
    reader->continues = line > reader->rest && !starts_entry(line);
    reader->rest = line + strcspn(line, "\n");
    reader->rest += *reader->rest == '\n';
    reader->line++;
    if (*line == '[' && !read_section(reader, line, length))
        reader->failed_line = reader->line;

    /* inih trims trailing blanks, so a long line must be cut after a non-blank. */
    size_t head = MIN(length, (size_t)size - 4);
    while (head > 0 && strchr(blanks, line[head - 1]))
        head--;
    reader->tail = line + head;
    reader->tail_length = length - head;
    text_format(buffer, (size_t)size, "%s%.*s\n", reader->continues ? " " : "", (int)head, line);
    return buffer;
}

static int on_entry(void *stream, const char *section, const char *key, const char *value)
{
    struct reader *reader = stream;
    struct buffer whole = {0};
    buffer_add(&whole, value);
    buffer_add_bytes(&whole, reader->tail, reader->tail_length);
    struct ini_entry entry = {section, key, whole.data, reader->continues, reader->line};
    if (!reader->callback(&entry, reader->context, reader->error))
        reader->failed_line = reader->line;
    buffer_free(&whole);
    return 1;
}

bool ini_read(const char *text, const char *file, ini_callback *callback, void *context,
              struct error *error)
{
    struct reader reader = {text, callback, context, error, .failed_line = 0};
    int malformed = ini_parse_stream(next_line, &reader, on_entry, &reader);
    if (malformed < 0)
        out_of_memory();
    if (malformed > 0 && (!reader.failed_line || malformed < reader.failed_line))
        return error_usage(error, "%s:%d: this is no [section], KEY = VALUE or comment", file,
                           malformed);
    return !reader.failed_line || error_context(error, "%s:%d", file, reader.failed_line);
}

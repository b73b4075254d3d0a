#include "config/ini.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/string_buffer.h"
#include "util/text.h"

/* inih cuts a longer one without a word. */
enum { SECTION_MAX = 48 };

struct reading {
    const char *rest;
    ini_taker *take;
    void *context;
    struct error *error;
    int failed_line;

    /* The line that inih has now. */
    int line;
    bool continues;
    const char *tail; /* what did not fit its buffer */
    size_t tail_length;
};

static const char blanks[] = " \t";

/* People indent keys too, which inih would take for more of the value before. */
static bool starts_entry(const char *line)
{
    const char *after = line + strcspn(line, " \t=<>!\n");
    after += strspn(after, blanks);
    return *line == '[' || (after > line && after[0] == '=' && after[1] != '=');
}

/* Without a comment at its end, or the blanks before that. */
static size_t useful_length(const char *line)
{
    size_t length = 0;
    while (line[length] && line[length] != '\n' &&
           !(strchr(";#", line[length]) && (length == 0 || strchr(blanks, line[length - 1]))))
        length++;
    while (length > 0 && strchr(blanks, line[length - 1]))
        length--;
    return length;
}

static void fail_here(struct reading *reading)
{
    reading->failed_line = reading->failed_line ? reading->failed_line : reading->line;
}

static void take_section(struct reading *reading, const char *line, size_t length)
{
    char section[SECTION_MAX + 1];
    if (line[length - 1] != ']' || length > SECTION_MAX + 2) {
        error_usage(reading->error, "a section is [KIND NAME], of at most %d characters",
                    SECTION_MAX);
        fail_here(reading);
        return;
    }
    text_copy(section, length - 1, line + 1);
    if (!reading->take(&(struct ini_entry){section, .line = reading->line}, reading->context,
                       reading->error))
        fail_here(reading);
}

static char *next_line(char *room, int size, void *stream)
{
    struct reading *reading = stream;
    if (!*reading->rest || reading->failed_line)
        return NULL;
    const char *line = reading->rest + strspn(reading->rest, blanks);
    size_t length = useful_length(line);
    reading->continues = line > reading->rest && !starts_entry(line);
    reading->rest = line + strcspn(line, "\n");
    reading->rest += *reading->rest == '\n';
    reading->line++;
    if (*line == '[')
        take_section(reading, line, length);

    /* inih drops blanks at the end of its part, so the cut comes after something else. */
    size_t head = MIN(length, (size_t)size - 4);
    while (head > 0 && strchr(blanks, line[head - 1]))
        head--;
    reading->tail = line + head;
    reading->tail_length = length - head;
    text_format(room, (size_t)size, "%s%.*s\n", reading->continues ? " " : "", (int)head, line);
    return room;
}

static int on_entry(void *stream, const char *section, const char *key, const char *value)
{
    struct reading *reading = stream;
    struct buffer whole = {0};
    buffer_add(&whole, value);
    buffer_add_bytes(&whole, reading->tail, reading->tail_length);
    struct ini_entry entry = {section, key, whole.data, reading->continues, reading->line};
    if (!reading->take(&entry, reading->context, reading->error))
        fail_here(reading);
    buffer_free(&whole);
    return 1;
}

bool ini_read(const char *text, const char *file, ini_taker *take, void *context,
              struct error *error)
{
    struct reading reading = {text, take, context, error, .failed_line = 0};
    int malformed = ini_parse_stream(next_line, &reading, on_entry, &reading);
    if (malformed < 0)
        out_of_memory();
    if (malformed > 0 && (!reading.failed_line || malformed < reading.failed_line))
        return error_usage(error, "%s:%d: this is no [section], KEY = VALUE or comment", file,
                           malformed);
    return !reading.failed_line || error_context(error, "%s:%d", file, reading.failed_line);
}

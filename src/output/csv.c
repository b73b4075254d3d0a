/* CSV, after RFC 4180. */
#include <string.h>

#include "output/record_fields.h"
#include "util/unicode.h"

enum { PARTS = 3 };

static void add_text(struct buffer *out, const char *text)
{
    bool quoted = strpbrk(text, ",\"") != NULL;
    buffer_add(out, quoted ? "\"" : "");
    /* A spreadsheet would run it, even after blanks. */
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@\t\r", first))
        buffer_add(out, "'");
    while (*text) {
        uint32_t character = unicode_visible(unicode_next(&text));
        if (character == '"')
            buffer_add(out, "\"");
        unicode_add(out, character);
    }
    buffer_add(out, quoted ? "\"" : "");
}

static void gather(struct fields parts[PARTS], const struct record *record, struct line line)
{
    fields_of_identity(&parts[0], record, &line);
    fields_of_counts(&parts[1], record, &line);
    fields_of_metrics(&parts[2], record, &line);
}

static void add_header(struct buffer *out, const struct record *record)
{
    struct fields parts[PARTS];
    gather(parts, record, line_of_total(record->result));
    buffer_add(out, "time,interval");
    for (const struct fields *part = parts; part < parts + PARTS; part++)
        for (size_t i = 0; i < part->length; i++)
            buffer_format(out, ",%s", part->items[i].name);
    buffer_add(out, ",quality\r\n");
}

/* "ipc=scaled+partial mpki=unsupported" */
static void add_qualities(struct buffer *out, const struct fields parts[PARTS])
{
    const char *space = "";
    for (const struct fields *part = parts; part < parts + PARTS; part++) {
        for (const struct field *field = part->items; field < part->items + part->length; field++) {
            if (!field->quality)
                continue;
            buffer_format(out, "%s%s", space, field->name);
            space = " ";
            const char *joint = "=";
            for (unsigned bit = 0; bit < QUALITY_FLAGS; bit++) {
                if (field->quality & 1U << bit) {
                    buffer_format(out, "%s%s", joint, quality_name(bit));
                    joint = "+";
                }
            }
        }
    }
}

static void add_line(struct buffer *out, const struct record *record, struct line line)
{
    const struct snapshot *snapshot = record->result->snapshot;
    struct fields parts[PARTS];
    char time[CLOCK_TEXT_SIZE];
    gather(parts, record, line);
    clock_format_utc(time, snapshot->time);
    buffer_format(out, "%s,%.6f,", time, clock_seconds(snapshot->duration));
    for (const struct fields *part = parts; part < parts + PARTS; part++) {
        for (const struct field *field = part->items; field < part->items + part->length; field++) {
            if (field->type == FIELD_TEXT)
                add_text(out, field->text);
            else if (field->type == FIELD_NUMBER)
                buffer_add(out, field->number);
            buffer_add(out, ",");
        }
    }
    add_qualities(out, parts);
    buffer_add(out, "\r\n");
}

void csv_write(struct buffer *out, const struct record *record)
{
    const struct result *result = record->result;
    if (record->first)
        add_header(out, record);
    for (size_t i = 0; i < result->length; i++)
        add_line(out, record, line_of_row(result->entries[i].row, result->grouping));
    if (result->shows_unattributed)
        add_line(out, record, line_of_unattributed(result));
}

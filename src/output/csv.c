/* --format csv: writes records as RFC 4180 defines it. A report does not fit in one table. */
#include <string.h>

#include "output/record_fields.h"
#include "util/unicode.h"

static void add_text(struct buffer *out, const char *text)
{
    bool quoted = strpbrk(text, ",\"") != NULL;
    buffer_add(out, quoted ? "\"" : "");
    /* A spreadsheet would run a text that starts like a formula, even after leading blanks. */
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

static void add_header(struct buffer *out, const struct record *record)
{
    struct record_fields fields;
    struct line total = line_of_total(record->result);
    total.grouping = record->result->grouping;
    record_fields_of_line(&fields, record, &total);
    buffer_add(out, "time,interval");
    for (size_t i = 0; i < fields.length; i++)
        if (!fields.items[i].json_only)
            buffer_format(out, ",%s", fields.items[i].name);
    buffer_add(out, ",quality\r\n");
}

/* The last field lists the inexact values, as in "ipc=scaled+partial mpki=unsupported". */
static void add_qualities(struct buffer *out, const struct record_fields *fields)
{
    const char *space = "";
    for (const struct field *field = fields->items; field < fields->items + fields->length;
         field++) {
        if (!field->quality)
            continue;
        buffer_format(out, "%s%s", space, field->name);
        space = " ";
        const char *separator = "=";
        for (unsigned bit = 0; bit < QUALITY_FLAGS; bit++) {
            if (field->quality & 1U << bit) {
                buffer_format(out, "%s%s", separator, quality_name(bit));
                separator = "+";
            }
        }
    }
}

static void add_line(struct buffer *out, const struct record *record, struct line line)
{
    const struct snapshot *snapshot = record->result->snapshot;
    struct record_fields fields;
    char time[CLOCK_TEXT_SIZE];
    record_fields_of_line(&fields, record, &line);
    clock_format_utc(time, snapshot->time);
    buffer_format(out, "%s,%.6f,", time, clock_seconds(snapshot->duration));
    for (const struct field *field = fields.items; field < fields.items + fields.length; field++) {
        if (field->json_only)
            continue;
        if (field->type == FIELD_TEXT)
            add_text(out, field->text);
        else if (field->type == FIELD_NUMBER)
            buffer_add(out, field->number);
        buffer_add(out, ",");
    }
    add_qualities(out, &fields);
    buffer_add(out, "\r\n");
}

/*
 * Without irq_time among the counts, the lines add up to the total, whatever a recording has.
 * The lines of CPUs have no field for a name.
 */
static bool shows_interrupts(const struct record *record)
{
    int event = run_find_event(record->model->run, "irq_time");
    return record->result->shows_interrupts && !grouping_is_cpus(record->result->grouping) &&
           event >= 0 && event_mask_has(record_fields_events(record), (size_t)event);
}

static void write_record(struct buffer *out, const struct record *record)
{
    const struct result *result = record->result;
    if (record->first)
        add_header(out, record);
    for (size_t i = 0; i < result->length; i++)
        add_line(out, record, line_of_row(result->entries[i].row, result->grouping));
    if (result->shows_unattributed)
        add_line(out, record, line_of_unattributed(result));
    if (shows_interrupts(record))
        add_line(out, record, line_of_interrupts(result));
}

const struct output_format output_format_csv = {"csv", MEDIUM_DATA, .write = write_record};

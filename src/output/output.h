/* Batch output: a result as text. Each writer adds one whole record to a buffer. */
#pragma once

#include "util/string_buffer.h"
#include "view/view.h"

struct record {
    const struct model *model;
    const struct view *view;
    const struct result *result;
    bool first; /* of the output */
};

struct output_format {
    const char *name;
    enum medium medium;
    void (*write)(struct buffer *out, const struct record *record);
};

void table_write(struct buffer *out, const struct record *record);
void csv_write(struct buffer *out, const struct record *record);
void json_write(struct buffer *out, const struct record *record);

/* A row, or a total, as an object. */
void json_write_line(struct buffer *out, const struct record *record, struct line line);

/* The keys "total" and "unattributed", with their objects. */
void json_write_sums(struct buffer *out, const struct record *record);

/* Whether a format can hold the records of intervals, and whether it can hold a report. */
bool output_format_has_records(const struct output_format *format);
bool output_format_has_reports(const struct output_format *format);

/* Each format in turn, the default first. Returns NULL past the last. */
const struct output_format *output_format_at(size_t index);

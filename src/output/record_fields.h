/* The fields of one line of a record. JSON and CSV share them, so the two formats always agree. */
#pragma once

#include "output/output_format.h"

enum { FIELDS_IDENTITY_MAX = 16 };

struct field {
    const char *name;
    enum field_type { FIELD_NULL, FIELD_NUMBER, FIELD_TEXT } type;
    const char *text; /* untrusted bytes */
    char number[40];  /* digits, or "true" or "false" */
    unsigned quality;
    bool json_only; /* CSV has this field only as a chosen column, so that its headers stay the same
                     */
};

/* First the fields that identify the line, then its counts, then its metrics. */
struct record_fields {
    size_t first_count;
    size_t first_metric;
    size_t length;
    struct field items[FIELDS_IDENTITY_MAX + EVENTS_MAX + COLUMNS_MAX];
};

/* A total has the same fields as a row. Its name field has its label, and its ids are null. */
void record_fields_of_line(struct record_fields *fields, const struct record *record,
                           const struct line *line);

/* The events whose counts each line has. */
struct event_mask record_fields_events(const struct record *record);

/* Writes six significant digits, or all the digits before the point, and never an exponent. */
void record_fields_format_number(char *text, size_t size, double number);

/* The fields of a line in JSON and CSV, so that the two have the same names and values. */
#pragma once

#include "output/output.h"

enum field_type { FIELD_NULL, FIELD_NUMBER, FIELD_TEXT };

struct field {
    const char *name;
    enum field_type type;
    const char *text; /* untrusted bytes */
    char number[40];  /* or true or false */
    unsigned quality;
};

struct fields {
    size_t length;
    struct field items[COLUMNS_MAX];
};

/* A sum has the same fields as a task, null but for its label as the command. */
void fields_of_identity(struct fields *fields, const struct record *record,
                        const struct line *line);
void fields_of_counts(struct fields *fields, const struct record *record, const struct line *line);
void fields_of_metrics(struct fields *fields, const struct record *record, const struct line *line);

/* The events whose counts a line has. */
struct event_mask fields_events(const struct record *record);

/* Plain digits with a point: six significant ones, and all before the point. */
void fields_format_number(char *text, size_t size, double number);

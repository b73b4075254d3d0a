/* The formats that --format can choose. Each is defined in a file of its own, such as csv.c. */
#pragma once

#include "util/string_buffer.h"
#include "view/view.h"

/* What batch output prints for one interval, or for the summary of a run. */
struct record {
    const struct model *model;
    const struct view *view;
    const struct result *result;
    bool first; /* no record comes before this one in the output */
};

/* The samples of a whole run or recording. */
struct profile_record {
    const struct profile *profile;
    int64_t start; /* since the epoch */
};

/* What stands for the samples that the kernel dropped, whose task and stack are not known. */
#define FUNCTION_LOST "[lost]"

struct output_format {
    const char *name;
    enum medium medium;
    void (*write)(struct buffer *out, const struct record *record); /* NULL if it has no records */
    const struct page_writer *page_writer;                          /* NULL if it has no reports */

    /* Set, in place of `write`, by a format that holds only a profile. */
    bool (*write_profile)(struct buffer *out, const struct profile_record *record,
                          struct error *error);
    bool binary;
};

/* Each format in turn, the default first. Returns NULL past the last. */
const struct output_format *output_format_at(size_t index);

/* Whether a format can hold the records of intervals, and whether it can hold a report. */
bool output_format_has_records(const struct output_format *format);
bool output_format_has_reports(const struct output_format *format);

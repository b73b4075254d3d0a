/* A page of facts and tables, written once for both of its forms: text, and one JSON object. */
#pragma once

#include "output/output.h"
#include "util/string_buffer.h"
#include "view/column_list.h"
#include "view/value_format.h"

enum { PAGE_COLUMNS_MAX = COLUMNS_MAX + 8 };

/* Set the first three fields, and zero the rest. */
struct page {
    struct buffer *out;
    bool json;
    bool ascii;
    bool dated; /* its times span more than one day */

    /* The table under way. In text it is kept until its widths are known. */
    size_t rows;
    size_t column;
    size_t columns;
    struct buffer headings; /* these two have texts that end in a zero, one after another */
    struct buffer cells;
    bool left[PAGE_COLUMNS_MAX];
    struct buffer qualities; /* of the row, in JSON */
};

/* A name is a key of JSON and a heading of the text. What has none is left out of that form. */
struct name {
    const char *key;
    const char *heading;
};

#define NAME(key, heading) ((struct name){key, heading})

void page_init(struct page *page, struct buffer *out, const struct output_format *format,
               bool ascii);
void page_begin(struct page *page, const char *type);
void page_end(struct page *page);

/* For a page that was never begun, since it is a table within a row. It passes on any failure. */
void page_free(struct page *page);

/* A section of facts. An empty text is unknown. All texts may be untrusted. */
void page_open_facts(struct page *page, struct name name);
void page_fact(struct page *page, struct name name, const char *text);
void page_close_facts(struct page *page);

/* Only in the text. */
void page_note(struct page *page, const char *format, ...) PRINTF_LIKE(2);

/* Each row must have the same cells. `if_empty` stands in the text for a table without rows. */
void page_open_table(struct page *page, struct name name);
void page_open_row(struct page *page);
void page_close_row(struct page *page);
void page_close_table(struct page *page, const char *if_empty);

/* Cells. In JSON, they can also stand outside of a table. */
void page_text(struct page *page, struct name name, const char *text);
void page_value(struct page *page, struct name name, enum unit unit, struct value value);
void page_count(struct page *page, struct name name, uint64_t number);
void page_time(struct page *page, struct name name, int64_t time);
void page_duration(struct page *page, struct name name, int64_t duration);
void page_target(struct page *page, struct name name, const struct target *target);

/* A cell that has a fixed term for scripts, and other words for people. */
void page_term(struct page *page, struct name name, const char *term, const char *words);

/* A cell only of the text, aligned as a number is. */
void page_right(struct page *page, const char *heading, const char *text);

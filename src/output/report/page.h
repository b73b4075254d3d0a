/* Builds a report from sections, facts, tables and notes, without knowing its format. */
#pragma once

#include "output/report/page_writer.h"
#include "view/value_format.h"

/*
 * Scripts know an item by its key, and people by its heading. If the key or the heading is
 * NULL, that audience gets neither the item nor anything inside it.
 */
struct page_name {
    const char *key;
    const char *heading;
};

#define NAME(key, heading) ((struct page_name){key, heading})
#define FOR_SCRIPTS(key) NAME(key, NULL)
#define FOR_PEOPLE(heading) NAME(NULL, heading)

void page_init(struct page *page, struct buffer *out, const struct output_format *format,
               bool ascii);
void page_begin(struct page *page, struct page_name name);
void page_end(struct page *page);

void page_open_section(struct page *page, struct page_name name);
void page_close_section(struct page *page);

/* A section for people, whose content scripts get without a section around it. */
void page_open_heading(struct page *page, const char *heading);
void page_close_heading(struct page *page);

/* A sentence for people, which the remarks up to the close explain. */
void page_open_finding(struct page *page, const char *sentence);
void page_close_finding(struct page *page);

/* All rows must have the same cells. People read `if_empty`, if given, when there are no rows. */
void page_open_table(struct page *page, struct page_name name);
void page_open_row(struct page *page);
void page_open_sum_row(struct page *page);
void page_close_row(struct page *page);
void page_close_table(struct page *page, const char *if_empty);

/*
 * Inside a row each of these adds a cell, and elsewhere a fact. An empty text means unknown. A
 * target with an empty key is by itself an item of the open table.
 */
void page_text(struct page *page, struct page_name name, const char *text);
void page_value(struct page *page, struct page_name name, enum unit unit, struct value value);
void page_count(struct page *page, struct page_name name, uint64_t count);
void page_flag(struct page *page, struct page_name name, bool flag);
void page_time(struct page *page, struct page_name name, int64_t time);
void page_duration(struct page *page, struct page_name name, int64_t duration);
void page_target(struct page *page, struct page_name name, const struct target *target);

/* Like page_text and page_value, but people read `words` instead. */
void page_text_as(struct page *page, struct page_name name, const char *text, const char *words);
void page_value_as(struct page *page, struct page_name name, struct value value, const char *words);

/* A time as page_time shows it to people. */
void page_format_time(const struct page *page, char text[CLOCK_TEXT_SIZE], int64_t time);

/* A sentence that only people get. */
void page_note(struct page *page, enum page_note kind, const char *format, ...) PRINTF_LIKE(3);

/* A line of batch output, which only scripts get. Without a key, it is a row of the open table. */
void page_line(struct page *page, const char *key, const struct record *record, struct line line);

/* What a snapshot's profile sampled, as in batch output. Only scripts get it. */
void page_profile(struct page *page, const char *key, const struct run *run,
                  const struct snapshot *snapshot);

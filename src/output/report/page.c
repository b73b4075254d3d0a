#include "output/report/page.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"

/* The name by which the page's audience knows an item, or NULL if the audience does not get it. */
static const char *visible_name(const struct page *page, struct page_name name)
{
    if (page->skipped_blocks > 0)
        return NULL;
    return page->writer->audience == AUDIENCE_PEOPLE ? name.heading : name.key;
}

static bool writes_for(const struct page *page, enum page_audience audience)
{
    return page->writer->audience == audience && page->skipped_blocks == 0;
}

void page_init(struct page *page, struct buffer *out, const struct output_format *format,
               bool ascii)
{
    *page = (struct page){.out = out, .writer = format->page_writer, .ascii = ascii};
}

void page_begin(struct page *page, struct page_name name)
{
    page->state = xcalloc(1, MAX(page->writer->state_size, (size_t)1));
    page->writer->begin(page, visible_name(page, name));
}

void page_end(struct page *page)
{
    if (page->writer->end)
        page->writer->end(page);
    free(page->state);
}

static void open_block(struct page *page, enum page_block block, struct page_name name)
{
    if (!visible_name(page, name)) {
        page->skipped_blocks++;
        return;
    }
    page->table_is_empty = true;
    page->writer->open(page, block, visible_name(page, name));
}

/* Returns whether the audience got the block. */
static bool close_block(struct page *page, enum page_block block)
{
    if (page->skipped_blocks > 0) {
        page->skipped_blocks--;
        return false;
    }
    page->writer->close(page, block);
    return true;
}

void page_open_section(struct page *page, struct page_name name)
{
    open_block(page, BLOCK_SECTION, name);
}

void page_close_section(struct page *page)
{
    close_block(page, BLOCK_SECTION);
}

void page_open_heading(struct page *page, const char *heading)
{
    if (page->writer->audience == AUDIENCE_PEOPLE)
        page_open_section(page, FOR_PEOPLE(heading));
}

void page_close_heading(struct page *page)
{
    if (page->writer->audience == AUDIENCE_PEOPLE)
        page_close_section(page);
}

void page_open_finding(struct page *page, const char *sentence)
{
    open_block(page, BLOCK_FINDING, FOR_PEOPLE(sentence));
}

void page_close_finding(struct page *page)
{
    close_block(page, BLOCK_FINDING);
}

void page_open_table(struct page *page, struct page_name name)
{
    open_block(page, BLOCK_TABLE, name);
}

void page_close_table(struct page *page, const char *if_empty)
{
    if (close_block(page, BLOCK_TABLE) && page->table_is_empty && if_empty)
        page_note(page, NOTE_REMARK, "%s", if_empty);
}

void page_open_row(struct page *page)
{
    page->open_rows++;
    if (page->skipped_blocks == 0)
        page->writer->open(page, BLOCK_ROW, NULL);
}

void page_open_sum_row(struct page *page)
{
    page->is_sum = true;
    page_open_row(page);
}

void page_close_row(struct page *page)
{
    page->is_sum = false;
    page->open_rows--;
    page->table_is_empty = false;
    if (page->skipped_blocks == 0)
        page->writer->close(page, BLOCK_ROW);
}

static void add(struct page *page, struct page_name name, struct page_cell cell)
{
    const char *visible = visible_name(page, name);
    if (visible)
        (page->open_rows > 0 ? page->writer->cell : page->writer->fact)(page, visible, &cell);
}

void page_text_as(struct page *page, struct page_name name, const char *text, const char *words)
{
    add(page, name, (struct page_cell){CELL_TEXT, *words ? words : "-", .text = text});
}

void page_text(struct page *page, struct page_name name, const char *text)
{
    page_text_as(page, name, text, text);
}

void page_value_as(struct page *page, struct page_name name, struct value value, const char *words)
{
    add(page, name, (struct page_cell){CELL_VALUE, words, .value = value});
}

void page_value(struct page *page, struct page_name name, enum unit unit, struct value value)
{
    char words[FORMAT_SIZE];
    format_value(words, unit, value);
    page_value_as(page, name, value, words);
}

void page_count(struct page *page, struct page_name name, uint64_t count)
{
    char words[FORMAT_SIZE];
    format_exact(words, count);
    add(page, name, (struct page_cell){CELL_COUNT, words, .count = count});
}

void page_flag(struct page *page, struct page_name name, bool flag)
{
    add(page, name, (struct page_cell){CELL_FLAG, flag ? "yes" : "no", .flag = flag});
}

void page_format_time(const struct page *page, char text[CLOCK_TEXT_SIZE], int64_t time)
{
    (page->shows_dates ? clock_format_date : clock_format_local)(text, MAX(time, 0));
}

void page_time(struct page *page, struct page_name name, int64_t time)
{
    char words[CLOCK_TEXT_SIZE];
    time = MAX(time, 0);
    page_format_time(page, words, time);
    add(page, name, (struct page_cell){CELL_TIME, words, .time = time});
}

void page_duration(struct page *page, struct page_name name, int64_t duration)
{
    char words[FORMAT_SIZE];
    format_duration(words, duration);
    add(page, name, (struct page_cell){CELL_DURATION, words, .time = duration});
}

void page_target(struct page *page, struct page_name name, const struct target *target)
{
    char words[2 * NAME_SIZE];
    format_target(words, sizeof words, target);
    add(page, name, (struct page_cell){CELL_TARGET, words, .target = target});
}

void page_note(struct page *page, enum page_note kind, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (writes_for(page, AUDIENCE_PEOPLE))
        page->writer->note(page, kind, text);
}

void page_line(struct page *page, const char *key, const struct record *record, struct line line)
{
    if (writes_for(page, AUDIENCE_SCRIPTS))
        page->writer->line(page, key, record, line);
}

void page_profile(struct page *page, const char *key, const struct run *run,
                  const struct snapshot *snapshot)
{
    if (writes_for(page, AUDIENCE_SCRIPTS))
        page->writer->profile(page->out, key, run, snapshot);
}

#include "output/report/page.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "output/record_fields.h"
#include "output/json_writer.h"
#include "util/unicode.h"

enum { LABEL_WIDTH = 14, CELL_WIDTH_MAX = 48, WHOLE = INT_MAX / 2 };

void page_init(struct page *page, struct buffer *out, const struct output_format *format,
               bool ascii)
{
    *page = (struct page){.out = out, .json = format->medium == MEDIUM_DATA, .ascii = ascii};
}

void page_begin(struct page *page, const char *type)
{
    if (page->json)
        json_begin(page->out, type);
}

void page_end(struct page *page)
{
    buffer_add(page->out, page->json ? "}\n" : "");
    page_free(page);
}

void page_free(struct page *page)
{
    page->out->failed |= page->headings.failed || page->cells.failed || page->qualities.failed;
    buffer_free(&page->headings);
    buffer_free(&page->cells);
    buffer_free(&page->qualities);
}

static void open_section(struct page *page, struct name name, const char *bracket)
{
    if (page->json) {
        json_key(page->out, name.key);
        buffer_add(page->out, bracket);
    } else if (name.heading) {
        buffer_add(page->out, page->out->length ? "\n" : "");
        unicode_fit(page->out, name.heading, WHOLE, page->ascii);
        buffer_add(page->out, "\n");
    }
}

void page_open_facts(struct page *page, struct name name)
{
    open_section(page, name, "{");
}

void page_fact(struct page *page, struct name name, const char *text)
{
    if (page->json && name.key) {
        json_text(page->out, name.key, *text ? text : NULL);
    } else if (!page->json && name.heading) {
        buffer_format(page->out, "  %-*s ", LABEL_WIDTH, name.heading);
        unicode_fit(page->out, *text ? text : "-", WHOLE, page->ascii);
        buffer_add(page->out, "\n");
    }
}

void page_close_facts(struct page *page)
{
    buffer_add(page->out, page->json ? "}" : "");
}

void page_note(struct page *page, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (page->json)
        return;
    buffer_add(page->out, "  ");
    unicode_fit(page->out, text, WHOLE, page->ascii);
    buffer_add(page->out, "\n");
}

void page_open_table(struct page *page, struct name name)
{
    open_section(page, name, "[");
    page->rows = page->columns = 0;
    buffer_truncate(&page->headings, 0);
    buffer_truncate(&page->cells, 0);
}

void page_open_row(struct page *page)
{
    page->column = 0;
    buffer_truncate(&page->qualities, 0);
    if (!page->json)
        return;
    json_separate(page->out);
    buffer_add(page->out, "{");
}

void page_close_row(struct page *page)
{
    page->columns = page->column;
    page->rows++;
    if (page->json && page->qualities.length > 0)
        buffer_format(page->out, ",\"quality\":{%s}", page->qualities.data);
    buffer_truncate(&page->qualities, 0);
    buffer_add(page->out, page->json ? "}" : "");
}

static const char *next_text(const char **texts)
{
    const char *text = *texts;
    *texts += strlen(text) + 1;
    return text;
}

static void add_line(const struct page *page, const char **texts, const int *widths)
{
    for (size_t i = 0; i < page->columns; i++) {
        const char *text = next_text(texts);
        bool free_end = i + 1 == page->columns && page->left[i];
        int room = MAX(widths[i] - unicode_width(text, page->ascii), 0);
        buffer_format(page->out, "  %*s", page->left[i] ? 0 : room, "");
        unicode_fit(page->out, text, free_end ? WHOLE : widths[i], page->ascii);
        buffer_format(page->out, "%*s", page->left[i] && !free_end ? room : 0, "");
    }
    buffer_add(page->out, "\n");
}

void page_close_table(struct page *page, const char *if_empty)
{
    buffer_add(page->out, page->json ? "]" : "");
    if (page->rows == 0 && if_empty)
        page_note(page, "%s", if_empty);
    if (page->json || page->rows == 0 || page->headings.failed || page->cells.failed)
        return;
    int widths[PAGE_COLUMNS_MAX] = {0};
    const char *headings = page->headings.data;
    const char *cells = page->cells.data;
    for (size_t row = 0; row <= page->rows; row++) {
        for (size_t i = 0; i < page->columns; i++) {
            int width = unicode_width(next_text(row ? &cells : &headings), page->ascii);
            widths[i] = MAX(widths[i], MIN(width, (int)CELL_WIDTH_MAX));
        }
    }
    headings = page->headings.data;
    cells = page->cells.data;
    for (size_t row = 0; row <= page->rows; row++)
        add_line(page, row ? &cells : &headings, widths);
}

static void add_cell(struct page *page, const char *heading, const char *text, bool left)
{
    if (page->json || !heading)
        return;
    if (page->rows == 0)
        buffer_add_bytes(&page->headings, heading, strlen(heading) + 1);
    buffer_add_bytes(&page->cells, text, strlen(text) + 1);
    page->left[page->column++] = left;
}

/* Whether it goes into JSON, where its key has then been written. */
static bool add_key(const struct page *page, struct name name)
{
    if (page->json && name.key)
        json_key(page->out, name.key);
    return page->json && name.key;
}

void page_text(struct page *page, struct name name, const char *text)
{
    add_cell(page, name.heading, *text ? text : "-", true);
    if (page->json)
        page_fact(page, name, text);
}

void page_term(struct page *page, struct name name, const char *term, const char *words)
{
    page_text(page, name, page->json ? term : words);
}

void page_right(struct page *page, const char *heading, const char *text)
{
    add_cell(page, heading, text, false);
}

void page_value(struct page *page, struct name name, enum unit unit, struct value value)
{
    char text[FORMAT_SIZE];
    format_value(text, unit, value);
    add_cell(page, name.heading, text, false);
    if (!add_key(page, name))
        return;
    fields_format_number(text, sizeof text, value.number);
    buffer_add(page->out, quality_known(value.quality) ? text : "null");
    json_quality(&page->qualities, name.key, value.quality);
}

void page_count(struct page *page, struct name name, uint64_t number)
{
    char text[FORMAT_SIZE];
    format_exact(text, number);
    add_cell(page, name.heading, text, false);
    if (add_key(page, name))
        buffer_format(page->out, "%" PRIu64, number);
}

void page_time(struct page *page, struct name name, int64_t time)
{
    char text[CLOCK_TEXT_SIZE];
    (page->json    ? clock_format_utc
     : page->dated ? clock_format_date
                   : clock_format_local)(text, MAX(time, 0));
    page_text(page, name, text);
}

void page_duration(struct page *page, struct name name, int64_t duration)
{
    char text[FORMAT_SIZE];
    format_span(text, duration);
    add_cell(page, name.heading, text, false);
    if (add_key(page, name))
        buffer_format(page->out, "%.3f", clock_seconds(duration));
}

void page_target(struct page *page, struct name name, const struct target *target)
{
    char text[2 * NAME_SIZE];
    const struct entity *task = target->entity;
    format_target(text, sizeof text, target);
    add_cell(page, name.heading, text, true);
    if (!add_key(page, name))
        return;
    buffer_add(page->out, "{");
    json_text(page->out, "kind", task ? grouping_name(target->grouping) : "total");
    json_text(page->out, "name", task ? task->name : NULL);
    if (task && grouping_is_tasks(target->grouping))
        buffer_format(page->out, ",\"pid\":%d,\"tid\":%d", task->pid, task->tid);
    buffer_add(page->out, "}");
}

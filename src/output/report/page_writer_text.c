#include "output/report/page_writer_text.h"

#include <limits.h>
#include <string.h>

#include "util/unicode.h"

enum { LABEL_WIDTH = 14, CELL_WIDTH_MAX = 48, UNLIMITED = INT_MAX / 2 };

/* The open table, which is held back until the widths of its columns are known. */
struct pending_table {
    size_t rows;
    size_t columns;         /* the cells so far in the latest row */
    struct buffer headings; /* this and `cells` hold strings one after another, with their NULs */
    struct buffer cells;
    int widths[COLUMNS_MAX + 8];
    bool left_aligned[COLUMNS_MAX + 8];
};

static void print_line(const struct page *page, const char *prefix, const char *text)
{
    buffer_add(page->out, prefix);
    unicode_fit(page->out, text, UNLIMITED, page->ascii);
    buffer_add(page->out, "\n");
}

/* Returns the first cell of the next row. A last column of text is neither cut nor padded. */
static const char *print_row(const struct page *page, const char *text)
{
    const struct pending_table *table = page->state;
    for (size_t i = 0; i < table->columns; i++, text += strlen(text) + 1) {
        bool left = table->left_aligned[i];
        bool unlimited = left && i + 1 == table->columns;
        int padding = MAX(table->widths[i] - unicode_width(text, page->ascii), 0);
        buffer_format(page->out, "  %*s", left ? 0 : padding, "");
        unicode_fit(page->out, text, unlimited ? UNLIMITED : table->widths[i], page->ascii);
        buffer_format(page->out, "%*s", left && !unlimited ? padding : 0, "");
    }
    buffer_add(page->out, "\n");
    return text;
}

static void begin(struct page *page, const char *title)
{
    print_line(page, "", title);
}

static void open_block(struct page *page, enum page_block block, const char *heading)
{
    struct pending_table *table = page->state;
    if (block == BLOCK_ROW) {
        table->rows++;
        table->columns = 0;
    } else {
        print_line(page, page->out->length ? "\n" : "", heading);
    }
}

static void close_block(struct page *page, enum page_block block)
{
    struct pending_table *table = page->state;
    if (block != BLOCK_TABLE || table->rows == 0)
        return;
    print_row(page, table->headings.data);
    const char *cells = table->cells.data;
    for (size_t row = 0; row < table->rows; row++)
        cells = print_row(page, cells);
    buffer_free(&table->headings);
    buffer_free(&table->cells);
    *table = (struct pending_table){0};
}

static void add_fact(struct page *page, const char *heading, const struct page_cell *cell)
{
    buffer_format(page->out, "  %-*s", LABEL_WIDTH, heading);
    print_line(page, " ", cell->words);
}

static void hold_text(const struct page *page, struct buffer *texts, const char *text, int *width)
{
    buffer_add_bytes(texts, text, strlen(text) + 1);
    *width = MAX(*width, MIN(unicode_width(text, page->ascii), (int)CELL_WIDTH_MAX));
}

static void add_cell(struct page *page, const char *heading, const struct page_cell *cell)
{
    struct pending_table *table = page->state;
    size_t column = table->columns++;
    if (table->rows == 1)
        hold_text(page, &table->headings, heading, &table->widths[column]);
    hold_text(page, &table->cells, cell->words, &table->widths[column]);
    table->left_aligned[column] =
        cell->type == CELL_TEXT || cell->type == CELL_TIME || cell->type == CELL_TARGET;
}

static void add_note(struct page *page, enum page_note kind, const char *text)
{
    static const char *const prefixes[] = {
        [NOTE_REMARK] = "  ", [NOTE_CONCLUSION] = "\n", [NOTE_ADVICE] = ""};
    print_line(page, prefixes[kind], text);
}

const struct page_writer page_writer_text = {
    .audience = AUDIENCE_PEOPLE,
    .state_size = sizeof(struct pending_table),
    .begin = begin,
    .open = open_block,
    .close = close_block,
    .fact = add_fact,
    .cell = add_cell,
    .note = add_note,
};

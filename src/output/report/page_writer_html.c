/* --format html: writes a report as one page, into the template of data/report. */
#include <inttypes.h>
#include <string.h>

#include "output/report/html_figures.h"
#include "output/report/html_text.h"

static const unsigned char template[] = {
#include <report.html.inc>
    0};

static const unsigned char style[] = {
#include <report.css.inc>
    0};

static const unsigned char script[] = {
#include <report.js.inc>
    0};

struct html_state {
    const char *rest; /* of the template */
    size_t findings;
    size_t rows;            /* of the open table */
    struct buffer headings; /* these come before the first row, so the rows are held back */
    struct buffer body;
};

/* Copies the template up to a placeholder, and skips that. */
static void copy_up_to(struct page *page, const char *placeholder)
{
    struct html_state *state = page->state;
    size_t length = (size_t)(strstr(state->rest, placeholder) - state->rest);
    buffer_add_bytes(page->out, state->rest, length);
    state->rest += length + strlen(placeholder);
}

static void add_element(struct buffer *out, const char *tag, const char *attributes,
                        const char *text)
{
    buffer_format(out, "<%s%s>", tag, attributes);
    html_add_text(out, text);
    buffer_format(out, "</%s>", tag);
}

static void begin(struct page *page, const char *title)
{
    ((struct html_state *)page->state)->rest = (const char *)template;
    page->ascii = false;
    copy_up_to(page, "@title@");
    html_add_text(page->out, title);
    copy_up_to(page, "/* @style@ */");
    buffer_add(page->out, (const char *)style);
    copy_up_to(page, "@title@");
    html_add_text(page->out, title);
    copy_up_to(page, "<!-- @content@ -->");
}

static void end(struct page *page)
{
    copy_up_to(page, "/* @script@ */");
    buffer_add(page->out, (const char *)script);
    buffer_add(page->out, ((struct html_state *)page->state)->rest);
}

static void open_block(struct page *page, enum page_block block, const char *heading)
{
    struct html_state *state = page->state;
    if (block == BLOCK_ROW) {
        state->rows++;
        buffer_add(&state->body, page->is_sum ? "<tr class=\"sum\">" : "<tr>");
        return;
    }
    if (block == BLOCK_FINDING)
        buffer_format(page->out, "<article id=\"finding-%zu\">", ++state->findings);
    add_element(page->out, "h2", "", heading);
    buffer_add(page->out, "\n");
}

static void close_block(struct page *page, enum page_block block)
{
    struct html_state *state = page->state;
    if (block == BLOCK_ROW)
        buffer_add(&state->body, "</tr>\n");
    if (block == BLOCK_FINDING)
        buffer_add(page->out, "</article>\n");
    if (block != BLOCK_TABLE || state->rows == 0)
        return;
    buffer_format(page->out,
                  "<div class=\"scroll\"><table>\n<thead><tr>%s</tr></thead>\n"
                  "<tbody>\n%s</tbody></table></div>\n",
                  state->headings.data, state->body.data);
    buffer_free(&state->headings);
    buffer_free(&state->body);
    state->rows = 0;
}

static void add_fact(struct page *page, const char *heading, const struct page_cell *cell)
{
    buffer_add(page->out, "<dl>");
    add_element(page->out, "dt", "", heading);
    add_element(page->out, "dd", "", cell->words);
    buffer_add(page->out, "</dl>\n");
}

/* A number is sorted by its value, and not by its rounded words. An unknown one has no value. */
static void add_cell(struct page *page, const char *heading, const struct page_cell *cell)
{
    struct html_state *state = page->state;
    bool is_number = cell->type >= CELL_VALUE && cell->type <= CELL_DURATION;
    const char *class = is_number ? " class=\"number\"" : "";
    if (state->rows == 1)
        add_element(&state->headings, "th", class, heading);
    buffer_format(&state->body, "<td%s", class);
    if (cell->type == CELL_VALUE && quality_known(cell->value.quality))
        buffer_format(&state->body, " data-value=\"%.9g\"", cell->value.number);
    else if (cell->type == CELL_COUNT)
        buffer_format(&state->body, " data-value=\"%" PRIu64 "\"", cell->count);
    else if (cell->type == CELL_DURATION)
        buffer_format(&state->body, " data-value=\"%" PRId64 "\"", cell->time);
    buffer_add(&state->body, ">");
    html_add_text(&state->body, cell->words);
    buffer_add(&state->body, "</td>");
}

static void add_note(struct page *page, enum page_note kind, const char *text)
{
    add_element(page->out, "p", kind == NOTE_REMARK ? " class=\"remark\"" : "", text);
    buffer_add(page->out, "\n");
}

static const struct page_writer page_writer = {
    .audience = AUDIENCE_PEOPLE,
    .state_size = sizeof(struct html_state),
    .begin = begin,
    .end = end,
    .open = open_block,
    .close = close_block,
    .fact = add_fact,
    .cell = add_cell,
    .note = add_note,
    .chart = html_add_chart,
    .flame_graph = html_add_flame_graph,
};

const struct output_format output_format_html = {"html", MEDIUM_TABLE, .page_writer = &page_writer};

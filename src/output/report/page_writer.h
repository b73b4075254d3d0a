/*
 * The interface that a format implements to write reports. A writer receives only the content for
 * its audience. Each `name` is a heading if the audience is people, and a key if it is scripts.
 * page_writer_text.c is an example of the first kind, and json.c of the second.
 */
#pragma once

#include "analysis/chart_data.h"
#include "output/output_format.h"

/*
 * A section holds facts, and a table holds rows. Only for scripts can a row hold another table.
 * Only people get findings, which hold remarks and a chart.
 */
enum page_block { BLOCK_SECTION, BLOCK_TABLE, BLOCK_ROW, BLOCK_FINDING };

/* A remark is about the table above it. A conclusion and advice are about the whole page. */
enum page_note { NOTE_REMARK, NOTE_CONCLUSION, NOTE_ADVICE };

/* The value of a fact or of a table's cell. Any text in it may be untrusted. */
struct page_cell {
    enum {
        CELL_TEXT,
        CELL_TIME,
        CELL_TARGET,
        CELL_VALUE,
        CELL_COUNT,
        CELL_DURATION,
        CELL_FLAG
    } type;
    const char *words; /* the value as people read it */
    union {
        const char *text; /* empty if unknown */
        int64_t time;     /* also for CELL_DURATION */
        const struct target *target;
        struct value value;
        uint64_t count;
        bool flag;
    };
};

struct page {
    struct buffer *out;
    const struct page_writer *writer;
    void *state; /* the writer's own: `state_size` bytes, which start as zeros */
    bool ascii;
    bool is_sum;      /* the open row sums others, and stays below them if the table is sorted */
    bool shows_dates; /* the times on this page span more than one day */

    /* Private to page.c. */
    unsigned skipped_blocks; /* the open sections and tables that the audience does not get */
    unsigned open_rows;
    bool table_is_empty;
};

struct page_writer {
    enum page_audience { AUDIENCE_PEOPLE, AUDIENCE_SCRIPTS } audience;
    size_t state_size;
    void (*begin)(struct page *page, const char *name);
    void (*end)(struct page *page);                                           /* may be NULL */
    void (*open)(struct page *page, enum page_block block, const char *name); /* NULL for a row */
    void (*close)(struct page *page, enum page_block block);
    void (*fact)(struct page *page, const char *name, const struct page_cell *cell);
    void (*cell)(struct page *page, const char *name, const struct page_cell *cell);

    /* Only writers for people have `note`, and only writers for scripts have the others. */
    void (*note)(struct page *page, enum page_note kind, const char *text);
    void (*line)(struct page *page, const char *key, const struct record *record, struct line line);
    void (*profile)(struct buffer *out, const char *key, const struct run *run,
                    const struct snapshot *snapshot);

    /* Only a writer that can draw has these. A chart marks the incidents within its period. */
    void (*chart)(struct page *page, const struct chart_data *chart,
                  const struct incidents *incidents);
    void (*flame_graph)(struct page *page, struct profile *profile);
};

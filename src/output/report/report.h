/* The pages of `pmctop report`. */
#pragma once

#include "analysis/compare.h"
#include "output/output.h"
#include "output/report/page.h"

struct report {
    const char *name; /* of the file */
    const struct view *view;
    const struct side *side;
    const struct result *largest;  /* by the view's grouping */
    const struct result *commands; /* the same by command, or NULL */
    const struct column *analysed[ANALYSIS_METRICS_MAX];
};

void report_write(struct page *page, const struct report *report);

/* findings.c: the sections of that which come from the study. */
void findings_write(struct page *page, const struct report *report);

/* diff.c */
void diff_write(struct page *page, const struct view *view, const struct side *sides,
                const char *const names[SIDES]);

/* provenance.c: the parts that both have. */

/* What was recorded, when, where and how. */
void provenance_write(struct page *page, const char *name, const struct summary *summary,
                      bool brief);

/* A table of how two runs differ. The text has its heading only if they do. */
void provenance_compare(struct page *page, const char *heading, const struct run_header *before,
                        const struct run_header *after);

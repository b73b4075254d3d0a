/* The report on one recording: who used the most, what changed, and how reliable the counts are. */
#pragma once

#include "output/report/diff.h"
#include "output/report/findings.h"

struct report {
    const char *name; /* of the recording's file */
    const struct view *view;
    const struct side *side;
    const struct result *largest;   /* the largest consumers, by the view's grouping */
    const struct result *commands;  /* the largest consumers by command, or NULL */
    const struct result *functions; /* the largest functions, or NULL */
    const struct column *analysed[ANALYSIS_METRICS_MAX]; /* the column of each analysed metric */
};

void report_write(struct page *page, const struct report *report);

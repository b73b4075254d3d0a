/* The report on one recording: its incidents, who used the most, and how reliable the counts are.
 */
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
    const struct incidents *incidents;                   /* NULL if the rows are functions */
    const struct report_charts *charts;                  /* NULL unless the format can draw */
    bool full; /* otherwise only the sections that fit a screen or two */
};

void report_write(struct page *page, const struct report *report);

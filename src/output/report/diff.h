/* The report of --diff: how two recordings differ. */
#pragma once

#include "analysis/compare.h"
#include "analysis/gate.h"
#include "output/report/page.h"

struct diff {
    const char *names[SIDES]; /* of the files */
    const struct view *view;
    const struct side *sides;
    size_t listed; /* the analysis's first targets, which get rows */
    bool is_cut;   /* some busy rows are not among them */
    int total;     /* the index of the total, if both recordings count only chosen work; or -1 */
    const struct gates *gates;
    int gated[GATES_MAX]; /* the event of each gate, or SUMMED_DURATION for the wall time */
};

/* Writes the whole page, and then fails as gate_table_close does. */
bool diff_write(struct page *page, const struct diff *diff, struct error *error);

/* The report's sections on what the analysis found: percentiles, changes, overlaps, slowdowns. */
#pragma once

#include "analysis/compare.h"
#include "output/report/page.h"

/* `columns` has the column of each of the analysis's metrics. */
void findings_write(struct page *page, const struct side *side,
                    const struct column *const *columns);

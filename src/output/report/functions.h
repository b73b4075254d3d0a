/* The parts of reports that come from profiles. */
#pragma once

#include "analysis/compare.h"
#include "model/query.h"
#include "output/report/page.h"

/* What was sampled, and the functions that the record's result lists. */
void functions_write_largest(struct page *page, const struct record *record);

/* For scripts: the functions that gained in a slowdown, inside that slowdown's row. */
void functions_write_slowdown(struct page *page, const struct slowdown_entry *slowdown);

/* For people: the functions that gained, in one table for a list of struct slowdown_entry. */
void functions_write_slowdowns(struct page *page, const struct list *slowdowns);

/* The profile of all that a recording counted, or NULL. */
const struct profile *functions_profile(const struct summary *summary);

/* The largest gains and losses. A view of functions filters them; `view` may also be NULL. */
void functions_write_changes(struct page *page, const struct view *view,
                             const struct function_gains *gains, bool per_run);

/* The functions that gained and lost. Writes nothing if neither recording has a profile. */
void functions_write_diff(struct page *page, const struct view *view, const struct side *sides);

/* Keeps the totals within bounds, however many tasks come and go. */
#pragma once

#include "data/grouping.h"

/* Past this many rows of exited tasks, the least busy go. Their counts stay in the total. */
enum { TOTALS_EXITED_MAX = 20000 };

/* Returns false without memory. */
bool prune_totals(struct snapshot *totals);

/* Once there is no room for more sums of dropped rows, any that has none may lack some work. */
void prune_mark_sums(const struct snapshot *totals, enum grouping grouping,
                     const struct rows *sums);

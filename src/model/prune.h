/* Keeps the totals within bounds, however many tasks come and go. */
#pragma once

#include "sample/sample.h"

/* Past this many rows of exited tasks, the least busy are dropped. Their counts stay in the total.
 */
enum { TOTALS_EXITED_MAX = 20000 };

/* Returns false without memory. */
bool prune_totals(struct sample *totals);

/* Keeps the totals within bounds, however many tasks come and go. */
#pragma once

#include "data/snapshot.h"

/*
 * Once `sum` has more than `limit` rows of exited tasks, drops the least busy of them, and adds
 * their counts to the groups in `dropped`. The sum says how many tasks it has lost so.
 */
void totals_prune(struct snapshot *sum, struct rows dropped[GROUPINGS], size_t limit);

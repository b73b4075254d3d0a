/* The two steps of a query that make a tree: one before the sort, and one after it. */
#pragma once

#include "model/query.h"

/*
 * Gives each process of the result, and each of their ancestors, a row with the sum of its subtree.
 * It then lists those that match the filter, and their ancestors. Returns false without memory.
 */
bool tree_sum(struct result *result, const struct query *query, const struct run *run);

/* Moves the children of each entry behind it, in their order. Returns false without memory. */
bool tree_arrange(struct result *result, const struct map *folded);

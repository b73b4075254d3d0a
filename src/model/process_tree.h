/* The two steps of a query that make a tree: one before the sort, and one after it. */
#pragma once

#include "model/filter.h"
#include "model/query_result.h"
#include "util/hash_map.h"

/*
 * Gives each process of the result, and each of its ancestors up to `root`, which may be NULL, a
 * row with the sum of its subtree. Then lists the rows that match the filter, with their ancestors.
 */
void process_tree_sum(struct result *result, const struct entity *root,
                      const struct matcher *matcher, const struct run *run);

/* Moves the children of each entry directly behind that entry, and keeps their order. */
void process_tree_arrange(struct result *result, const struct map *folded);

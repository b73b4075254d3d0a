/* The columns of -g function. Their names are apart from all others, which the user can define. */
#pragma once

#include "util/error.h"
#include "view/column_list.h"

/* Each column in turn, in the order of the default table. Returns NULL past the last. */
const struct column *function_column_at(size_t index);

/* The column with this name, which may omit _percent; or NULL. */
const struct column *function_column_find(const char *name);

/* The column by which functions are sorted by default. */
const struct column *function_column_default_sort(void);

/* Fills in the columns and the sort column from --columns and --sort, which may be NULL. */
bool function_columns_choose(struct columns *columns, struct column *sort, const char *list,
                             const char *sort_name, struct error *error);

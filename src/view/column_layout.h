/* Decides which of a view's columns are shown, and how wide each is. */
#pragma once

#include "view/value_format.h"
#include "view/view.h"

/* The columns that are shown. One space separates neighbouring columns. */
struct layout {
    size_t length;
    struct layout_column {
        const struct column *column;
        int width;
    } items[COLUMNS_MAX];
};

/* The layout for batch output, which has no width limit: each column is as wide as it needs. */
void layout_unbounded(struct layout *layout, const struct view *view, enum amounts amounts);

bool layout_has(const struct layout *layout, const char *name);

/* The last column of this kind, or NULL. */
struct layout_column *layout_find(struct layout *layout, enum column_kind kind);

/*
 * Drops the least important columns until the rest fit, and shares out the spare width. Programs
 * of `program_width` cells are shown whole, if they take no more than 30% of the width.
 */
void layout_fit(struct layout *layout, const struct view *view, enum amounts amounts, int width,
                int program_width);

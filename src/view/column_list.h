/* An ordered list of columns. */
#pragma once

#include "view/column.h"

enum { COLUMNS_MAX = 96 };

/* All zeros is an empty list. */
struct columns {
    size_t length;
    struct column items[COLUMNS_MAX];
};

enum placement {
    PLACE_AT_END,
    PLACE_WITH_NUMBERS, /* before the history and the command, if those are last */
    PLACE_BY_KIND,      /* the same, but one that tells who a row is goes before the numbers */
};

/* A column that it has already stops being an extra. Returns false if the list is full. */
bool columns_insert(struct columns *columns, const struct column *column, enum placement placement);

/* The index of the column with exactly this name, or -1. */
int columns_find(const struct columns *columns, const char *name);

void columns_remove(struct columns *columns, const char *name);

/* The events that they need. */
struct event_mask columns_events(const struct columns *columns);

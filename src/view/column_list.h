/* An ordered list of columns, with the rules for where a new column goes. */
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
    PLACE_WITH_NUMBERS, /* before the history and command columns, if they come last */
    PLACE_BY_KIND,      /* likewise, but an identity column goes before the numbers */
};

/* If the list has the column already, it stops being `extra`. Returns false if the list is full. */
bool columns_insert(struct columns *columns, const struct column *column, enum placement placement);

/* Inserts a column that the user picked, which a narrow window then drops last. */
void columns_pick(struct columns *columns, const struct column *column);

/* The index of the column with exactly this name, or -1. */
int columns_find(const struct columns *columns, const char *name);

void columns_remove(struct columns *columns, const char *name);

/* Moves a column that the list has to a position, or to the end if there is no such position. */
void columns_move(struct columns *columns, const char *name, size_t to);

/* The events that the columns need. */
struct event_mask columns_events(const struct columns *columns);

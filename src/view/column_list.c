#include "view/column_list.h"

#include <string.h>

int columns_find(const struct columns *columns, const char *name)
{
    for (size_t i = 0; i < columns->length; i++)
        if (strcmp(columns->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

static bool follows_numbers(const struct column *column)
{
    return column->kind == COLUMN_COMMAND || column->kind == COLUMN_HISTORY ||
           (column->kind == COLUMN_MEMORY && column->extra);
}

static size_t position(const struct columns *columns, const struct column *column,
                       enum placement placement)
{
    size_t at = columns->length;
    if (placement == PLACE_AT_END || (placement == PLACE_BY_KIND && column->kind == COLUMN_COMMAND))
        return at;
    while (at > 0 && follows_numbers(&columns->items[at - 1]))
        at--;
    while (placement == PLACE_BY_KIND && column_is_identity(column) && at > 0 &&
           !column_is_identity(&columns->items[at - 1]))
        at--;
    while (placement == PLACE_BY_KIND && column->kind > COLUMN_METRIC && at < columns->length &&
           columns->items[at].kind == COLUMN_MEMORY)
        at++;
    return at;
}

bool columns_insert(struct columns *columns, const struct column *column, enum placement placement)
{
    int present = columns_find(columns, column->name);
    if (present >= 0) {
        columns->items[present].extra = false;
        columns->items[present].hidden = column->hidden;
        return true;
    }
    if (columns->length == COLUMNS_MAX)
        return false;
    size_t at = position(columns, column, placement);
    memmove(&columns->items[at + 1], &columns->items[at],
            (columns->length++ - at) * sizeof *column);
    columns->items[at] = *column;
    return true;
}

void columns_remove(struct columns *columns, const char *name)
{
    int at = columns_find(columns, name);
    if (at >= 0)
        memmove(&columns->items[at], &columns->items[at + 1],
                (--columns->length - (size_t)at) * sizeof columns->items[0]);
}

struct event_mask columns_events(const struct columns *columns)
{
    struct event_mask events = {0};
    for (size_t i = 0; i < columns->length; i++)
        events = event_mask_or(events, columns->items[i].metric.events);
    return events;
}

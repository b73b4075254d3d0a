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

static void insert_at(struct columns *columns, const struct column *column, size_t at)
{
    memmove(&columns->items[at + 1], &columns->items[at],
            (columns->length++ - at) * sizeof *column);
    columns->items[at] = *column;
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
    insert_at(columns, column, position(columns, column, placement));
    return true;
}

void columns_pick(struct columns *columns, const struct column *column)
{
    enum { IMPORTANCE_PICKED = 90 };
    if (columns_insert(columns, column, PLACE_BY_KIND))
        columns->items[columns_find(columns, column->name)].importance = IMPORTANCE_PICKED;
}

void columns_remove(struct columns *columns, const char *name)
{
    int at = columns_find(columns, name);
    if (at >= 0)
        memmove(&columns->items[at], &columns->items[at + 1],
                (--columns->length - (size_t)at) * sizeof columns->items[0]);
}

void columns_move(struct columns *columns, const char *name, size_t to)
{
    struct column column = columns->items[columns_find(columns, name)];
    columns_remove(columns, name);
    insert_at(columns, &column, MIN(to, columns->length));
}

struct event_mask columns_events(const struct columns *columns)
{
    struct event_mask events = {0};
    for (size_t i = 0; i < columns->length; i++)
        events = event_mask_or(events, columns->items[i].metric.events);
    return events;
}

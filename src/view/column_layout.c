#include "view/column_layout.h"

#include <string.h>

enum {
    EXACT_WIDTH = 14,       /* enough for a quality mark and a count in the trillions */
    COMMAND_SHORT = 15,     /* the kernel's limit for a name */
    COMMAND_PREFERRED = 24, /* extra columns are dropped to reach this and HISTORY_PREFERRED */
    COMMAND_IN_TREE = 32,
    FUNCTION_PREFERRED = 40,
    OBJECT_SHORT = 12,
    HISTORY_PREFERRED = 16,
    HISTORY_MAX = 60,
    BAR_PREFERRED = 20,
    IMPORTANCE_SORTED = 98, /* only the command column is kept longer than the sort column */
};

/* With `sort_mark`, every heading has space for the sort mark, so that sorting moves no column. */
static int width_of(const struct view *view, const struct column *column, enum amounts amounts,
                    bool sort_mark)
{
    char heading[NAME_SIZE];
    format_heading(heading, column, amounts, view->options.grouping);
    bool exact = amounts == AMOUNTS_EXACT_TOTALS && column->unit == UNIT_EVENTS;
    if (column->kind == COLUMN_COMMAND && !view_is_main_name(view, column))
        return COMMAND_PREFERRED;
    if (column->kind == COLUMN_COMMAND && view->options.tree && !column->of_functions)
        return COMMAND_IN_TREE;
    bool sortable = sort_mark && column->kind != COLUMN_HISTORY;
    return MAX(exact ? EXACT_WIDTH : column->width, (int)strlen(heading) + sortable);
}

/* A group has one name, which both columns would show. */
static bool is_repeated(const struct view *view, const struct column *column)
{
    return !grouping_is_tasks(view->options.grouping) && !view_is_main_name(view, column);
}

void layout_unbounded(struct layout *layout, const struct view *view, enum amounts amounts)
{
    layout->length = 0;
    for (size_t i = 0; i < view_columns(view)->length; i++) {
        const struct column *column = &view_columns(view)->items[i];
        int width = width_of(view, column, amounts, false);
        width = column->kind == COLUMN_COMMAND ? MAX(width, (int)COMMAND_SHORT) : width;
        width = column->kind == COLUMN_TOPDOWN ? BAR_PREFERRED : width;
        if (column_is_shown(column, view->options.grouping) && !is_repeated(view, column))
            layout->items[layout->length++] = (struct layout_column){column, width};
    }
}

bool layout_has(const struct layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->length; i++)
        if (strcmp(layout->items[i].column->name, name) == 0)
            return true;
    return false;
}

static int total_width(const struct layout *layout, bool preferred)
{
    int sum = -1;
    for (size_t i = 0; i < layout->length; i++) {
        enum column_kind kind = layout->items[i].column->kind;
        int width = layout->items[i].width;
        if (preferred && kind == COLUMN_COMMAND)
            width = MAX(width, (int)COMMAND_PREFERRED);
        else if (preferred && kind == COLUMN_HISTORY)
            width = HISTORY_PREFERRED;
        else if (preferred && kind == COLUMN_TOPDOWN)
            width = BAR_PREFERRED;
        sum += width + 1;
    }
    return sum;
}

static int importance(const struct view *view, const struct column *column)
{
    return view_is_sorted_by(view, column) ? MAX(column->importance, (int)IMPORTANCE_SORTED)
                                           : column->importance;
}

/* Drops the least important column. Returns false if there is nothing left to drop. */
static bool drop_one(struct layout *layout, const struct view *view, bool only_extras)
{
    struct layout_column *least = NULL;
    for (struct layout_column *at = layout->items; at < layout->items + layout->length; at++)
        if ((!only_extras || (at->column->extra && !view_is_sorted_by(view, at->column))) &&
            (!least || importance(view, at->column) <= importance(view, least->column)))
            least = at;
    if (!least || layout->length == 1)
        return false;
    layout->length--;
    memmove(least, least + 1, (size_t)(layout->items + layout->length - least) * sizeof *least);
    return true;
}

struct layout_column *layout_find(struct layout *layout, enum column_kind kind)
{
    for (size_t i = layout->length; i > 0; i--)
        if (layout->items[i - 1].column->kind == kind)
            return &layout->items[i - 1];
    return NULL;
}

static void widen(struct layout_column *placed, int max_width, int *spare)
{
    if (!placed)
        return;
    int more = MAX(MIN(max_width - placed->width, *spare), 0);
    placed->width += more;
    *spare -= more;
}

/* Functions that differ only late in their names must not look the same in a narrow window. */
static void favour_function(struct layout *layout, int width)
{
    struct layout_column *function = layout_find(layout, COLUMN_COMMAND);
    struct layout_column *object = layout_find(layout, COLUMN_OBJECT);
    if (!function || !function->column->of_functions)
        return;
    function->width = MAX(function->width, MIN(width / 2, (int)FUNCTION_PREFERRED));
    if (object)
        object->width = MIN(object->width, MAX(width / 6, (int)OBJECT_SHORT));
}

void layout_fit(struct layout *layout, const struct view *view, enum amounts amounts, int width,
                int program_width)
{
    layout->length = 0;
    for (size_t i = 0; i < view_columns(view)->length; i++) {
        const struct column *column = &view_columns(view)->items[i];
        if ((column_is_shown(column, view->options.grouping) || view_is_sorted_by(view, column)) &&
            !is_repeated(view, column))
            layout->items[layout->length++] =
                (struct layout_column){column, width_of(view, column, amounts, true)};
    }
    favour_function(layout, width);
    struct layout_column *name = layout_find(layout, COLUMN_COMMAND);
    if (name && (name->column->is_program || view->options.grouping == GROUP_PROGRAM))
        name->width = MAX(name->width, MIN(program_width, width * 3 / 10));
    while (total_width(layout, true) > width && drop_one(layout, view, true))
        continue;
    while (total_width(layout, false) > width && drop_one(layout, view, false))
        continue;

    int spare = width - total_width(layout, false);
    if (spare < 0) {
        layout->items[0].width = width;
        return;
    }
    struct layout_column *command = layout_find(layout, COLUMN_COMMAND);
    struct layout_column *history = layout_find(layout, COLUMN_HISTORY);
    widen(command, COMMAND_SHORT, &spare);
    struct layout_column *bar = layout_find(layout, COLUMN_TOPDOWN);
    widen(bar, MIN(MAX(spare * 2 / 3, (int)BAR_PREFERRED), (int)TOPDOWN_BAR_MAX), &spare);
    /* The names of functions are long, so they leave less to the history. */
    if (history && history->column->of_functions)
        widen(history, MIN(history->width + spare / 5, (int)FUNCTION_HISTORY_MAX), &spare);
    else if (history && !view->options.cmdline)
        widen(history, MIN(history->width + spare * 2 / 5, (int)HISTORY_MAX), &spare);
    widen(command, width, &spare);
}

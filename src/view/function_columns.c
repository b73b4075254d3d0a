#include "view/function_columns.h"

#include "util/text.h"

/* clang-format off */
static const struct column columns_of_functions[] = {
    {"self_percent",  "SELF%",    COLUMN_SHARE,   UNIT_PERCENT, 6, 90, .of_functions = true, .count = FUNCTION_SELF_WEIGHT,
     .help = "The share of the sampled event that fell in the function itself"},
    {"total_percent", "TOTAL%",   COLUMN_SHARE,   UNIT_PERCENT, 6, 80, .of_functions = true, .count = FUNCTION_TOTAL_WEIGHT,
     .help = "The share of the sampled event that fell in the function or in what it calls"},
    {"self_weight",   "SELF",     COLUMN_WEIGHT,  UNIT_NUMBER,  7, 20, .of_functions = true, .count = FUNCTION_SELF_WEIGHT,
     .help = "The CPU time or the events in the function itself, as estimated from its samples"},
    {"samples",       "SAMPLES",  COLUMN_SAMPLES, UNIT_PLAIN,   7, 25, .of_functions = true, .count = FUNCTION_SELF_SAMPLES,
     .help = "The number of samples in the function itself"},
    {"object",        "OBJECT",   COLUMN_OBJECT,  UNIT_PLAIN,  20, 60, .of_functions = true,
     .help = "The program or library that has the function's code"},
    {"history",       "HISTORY",  COLUMN_HISTORY, UNIT_PLAIN,   8, 30, .of_functions = true,
     .help = "Chart of SELF% over time, newest at the right"},
    {"function",      "FUNCTION", COLUMN_COMMAND, UNIT_PLAIN,  24, 99, .of_functions = true,
     .help = "The function's name, or its object and offset if it has none"},
};
/* clang-format on */

const struct column *function_column_at(size_t index)
{
    return index < COUNT_OF(columns_of_functions) ? &columns_of_functions[index] : NULL;
}

const struct column *function_column_find(const char *name)
{
    const struct column *column;
    for (size_t i = 0; (column = function_column_at(i)); i++) {
        char stem[NAME_SIZE];
        text_copy(stem, sizeof stem, column->name);
        name_remove_suffix(stem, "_percent");
        if (name_equal(column->name, name) || name_equal(stem, name))
            break;
    }
    return column;
}

const struct column *function_column_default_sort(void)
{
    return function_column_at(0);
}

static const struct column *require(const char *option, const char *name, struct error *error)
{
    const struct column *column = function_column_find(name);
    if (column)
        return column;
    char names[NOTICE_SIZE] = "";
    for (size_t i = 0; (column = function_column_at(i)); i++)
        text_append(names, sizeof names, "%s%s", i ? ", " : "", column->name);
    error_usage(error, "%s: functions have no column '%s'; theirs are %s", option, name, names);
    return NULL;
}

bool function_columns_choose(struct columns *columns, struct column *sort, const char *list,
                             const char *sort_name, struct error *error)
{
    const struct column *column;
    char name[NAME_SIZE];
    bool replaces = list && *list != '+';
    columns->length = 0;
    for (size_t i = 0; !replaces && (column = function_column_at(i)); i++)
        columns_insert(columns, column, PLACE_AT_END);
    for (list = list ? list + !replaces : "";
         text_next_item(&list, COLUMN_SEPARATORS, name, sizeof name);) {
        if (!(column = require("--columns", name, error)))
            return false;
        columns_insert(columns, column, PLACE_AT_END);
    }
    if (columns->length == 0)
        return error_usage(error, "--columns: the list is empty");
    if (columns_find(columns, "object") < 0)
        columns_insert(columns, function_column_find("function"), PLACE_AT_END);

    column = sort_name ? require("--sort", sort_name, error) : function_column_default_sort();
    if (!column)
        return false;
    if (column->kind == COLUMN_HISTORY)
        return error_usage(error, "--sort: history is only a picture of SELF%%; choose another");
    if (sort_name)
        columns_insert(columns, column, PLACE_WITH_NUMBERS);
    *sort = *column;
    return true;
}

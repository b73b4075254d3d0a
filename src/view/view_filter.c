/* Lets a view's filter compare the values of columns, as in `cpu>5` or `rss>=1G`. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "util/text.h"
#include "view/function_columns.h"
#include "view/view.h"

static bool has_name(const struct column *column, const char *name)
{
    char stem[NAME_SIZE];
    text_copy(stem, sizeof stem, column->name);
    if (!name_remove_suffix(stem, RATE_SUFFIX))
        name_remove_suffix(stem, "_percent");
    return name_equal(name, column->name) || name_equal(name, stem);
}

/* People also type what they see, such as CPU% or FAULTS/s. */
static bool has_heading(const struct column *column, const char *name)
{
    char heading[NAME_SIZE];
    text_format(heading, sizeof heading, "%s%s", column->heading, column->is_rate ? "/s" : "");
    return name_equal(name, column->heading) || name_equal(name, heading);
}

static const struct column *search(const struct columns *columns, const char *name,
                                   bool (*is_called)(const struct column *, const char *))
{
    for (size_t i = 0; i < columns->length; i++)
        if (is_called(&columns->items[i], name))
            return &columns->items[i];
    return NULL;
}

static const struct column *find_any(const struct view *view, const char *name)
{
    if (grouping_is_functions(view->options.grouping))
        return function_column_find(name);
    const struct column *column = search(&view->available, name, has_name);
    return column ? column : search(&view->available, name, has_heading);
}

static const void *find(const void *view, const char *name)
{
    const struct column *column = find_any(view, name);
    return column && !column_is_left_aligned(column) && column->unit != UNIT_DATE ? column : NULL;
}

/* As in the table, K, M, G and T are powers of 1,024 for bytes, and of 1,000 for all else. */
static bool parse(const void *of, const char *text, double *number)
{
    static const char prefixes[] = "kmgt";
    const struct column *column = of;
    bool negative = *text == '-';
    const char *unit = text_to_decimal(text + negative, number);
    int64_t time;
    if (!unit)
        return false;
    if ((column->unit == UNIT_TIME || column->kind == COLUMN_WEIGHT) && strchr(unit, 's') &&
        clock_parse_duration(text, &time)) {
        *number = (double)time;
        return true;
    }
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix && column->unit != UNIT_TIME) {
        *number *= pow(column->unit == UNIT_BYTES ? 1024 : 1000, (double)(prefix - prefixes + 1));
        unit++;
    }
    *number = negative ? -*number : *number;
    if (column->unit == UNIT_BYTES)
        return !*unit || name_equal(unit, "b") || name_equal(unit, "ib");
    return !*unit || (column->unit == UNIT_PERCENT && strcmp(unit, "%") == 0);
}

static struct value value_of(const void *context, const void *of, const struct row *row,
                             enum grouping grouping, int64_t duration)
{
    const struct view *view = context;
    const struct column *column = of;
    struct line line = line_of_row(row, grouping);
    /* The rate over one second is the count itself. */
    return column_cell(column, &line, view->options.totals && column->is_rate ? SECOND : duration)
        .value;
}

static const char *bottleneck_of(const void *context, const struct row *row)
{
    const struct columns *shown = &((const struct view *)context)->columns;
    int index = columns_find(shown, "bottleneck");
    return index >= 0 && shown->items[index].kind == COLUMN_BOTTLENECK
               ? column_cell(&shown->items[index], &(struct line){.counts = row->counts}, 0).text
               : NULL;
}

struct filter view_filter(const struct view *view)
{
    static const struct filter_columns columns = {find, parse, value_of, bottleneck_of};
    struct filter filter = {.columns = &columns, .context = view};
    text_copy(filter.text, sizeof filter.text, view->options.filter);
    return filter;
}

struct filter_needs view_filter_needs(const struct view *view)
{
    struct filter filter = view_filter(view);
    struct matcher *matcher = matcher_new(&filter, view->options.grouping, 0);
    struct filter_needs needs = {.fault = *matcher_fault(matcher)};
    const struct column *column;
    for (size_t i = 0; (column = matcher_column(matcher, i)); i++) {
        needs.events = event_mask_or(needs.events, column->metric.events);
        needs.compares = true;
        needs.memory |= column->kind == COLUMN_MEMORY;
        needs.swap |= column->kind == COLUMN_MEMORY && column->memory == MEMORY_SWAP;
    }
    matcher_free(matcher);
    return needs;
}

struct finder {
    const struct view *view;
    const struct screen_builder *builder;
};

static const void *find_or_add(const void *context, const char *name)
{
    const struct finder *finder = context;
    if (!find_any(finder->view, name) && !grouping_is_functions(finder->view->options.grouping))
        screen_builder_add(finder->builder, name);
    return find(finder->view, name);
}

void view_add_filter_columns(struct view *view, const struct column_registry *registry)
{
    static const struct filter_columns columns = {find_or_add, .parse = parse};
    struct error ignored;
    struct finder finder = {view, &(struct screen_builder){registry, &view->available, &ignored}};
    struct filter filter = {.columns = &columns, .context = &finder};
    text_copy(filter.text, sizeof filter.text, view->options.filter);
    matcher_free(matcher_new(&filter, view->options.grouping, 0));
}

/*
 * The language of -F and the / key. Every word must match. A word is one or more alternatives
 * joined by `|`, and a leading `!` negates all of it. An alternative is a text, a comparison such
 * as `cpu>5`, or `re:` and a regular expression, which takes the rest of the word. A prefix such as
 * `pid:` or `program:` names the field for an alternative and for those that follow. Functions have
 * only the field `object:`.
 */
#pragma once

#include "data/grouping.h"
#include "data/row.h"
#include "metric/metric.h"
#include "util/error.h"

enum { FILTER_SIZE = 256 };

/* How a filter gets the values of columns, which only the view knows. */
struct filter_columns {
    const void *(*find)(const void *context, const char *name); /* NULL unless it is numeric */

    /* Reads a number, with any unit that suits the column. */
    bool (*parse)(const void *column, const char *text, double *number);
    struct value (*value)(const void *context, const void *column, const struct row *row,
                          enum grouping grouping, int64_t duration);

    /* A row's word in the column `bottleneck`. NULL if it has none, or that is not shown. */
    const char *(*bottleneck)(const void *context, const struct row *row);
};

struct filter {
    char text[FILTER_SIZE];
    const struct filter_columns *columns; /* NULL if the rows have no counts */
    const void *context;
};

bool filter_is_empty(const char *filter);

/* A filter that is ready for the rows of one grouping, in an interval of this duration. */
struct matcher;

/* Any text gives a matcher, so one that is still being typed works too. Faulty parts are left out.
 */
struct matcher *matcher_new(const struct filter *filter, enum grouping grouping, int64_t duration);
void matcher_free(struct matcher *matcher);

bool matcher_test(const struct matcher *matcher, const struct row *row);

/*
 * The first fault. Its kind is ERROR_NONE if there is none, or if a word only looks like a
 * comparison and is matched as text; in that case there is a message all the same.
 */
const struct error *matcher_fault(const struct matcher *matcher);

/* Each column that is compared, or NULL past the last. */
const void *matcher_column(const struct matcher *matcher, size_t index);

/*
 * The language of -F and the / key. Every word must match. A word is one or more alternatives
 * joined by `|`, and a leading `!` negates all of it. A prefix such as `pid:` or `program:`
 * before an alternative names the field for it and for those that follow. Functions have only
 * the field `object:`.
 */
#pragma once

#include "data/row.h"

enum { FILTER_SIZE = 256 };

/* Any text is a valid filter, so that one that is still being typed, such as "a|", works too. */
struct filter {
    char text[FILTER_SIZE];

    /* Gives a row's word in the column `bottleneck`, or NULL. Not set if that is not shown. */
    const char *(*bottleneck)(const void *context, const struct row *row);
    const void *context;
};

bool filter_matches(const struct filter *filter, const struct row *row);

bool filter_is_empty(const char *filter);

/*
 * The language of -F and the / key. Every word must match. A word is one or more alternatives
 * joined by `|`, and a leading `!` negates all of it. `pid:`, `user:` or `cgroup:` before an
 * alternative names the field for it and for those that follow.
 */
#pragma once

#include "data/entity.h"

enum { FILTER_SIZE = 256 };

/* Any text is a valid filter, so that one that is still being typed, such as "a|", works too. */
bool filter_matches(const char *filter, const struct entity *entity);

bool filter_is_empty(const char *filter);

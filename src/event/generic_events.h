/* The kernel's generic events, which have the same names on every CPU. */
#pragma once

#include "event/encoding.h"

/* Fills in the terms, the usage field and the help of `event`. False for an unknown name. */
bool generic_resolve(const char *name, struct event *event);

void generic_list(const struct lister *lister);

/*
 * The cache that `encoding` watches on this CPU, or "" if it is no generic cache event, or if the
 * CPU's mapping is not known.
 */
const char *generic_cache_level(const struct encoding *encoding);

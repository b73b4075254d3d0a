/* The kernel's generic events, which have the same names on every CPU. */
#pragma once

#include "event/event.h"

/* Fills in the terms, usage field and help of `event`. Returns false for an unknown name. */
bool generic_resolve(const char *name, struct event *event);

void generic_list(const struct lister *lister);

/*
 * Returns the cache level that a generic event counts, or "". `of_cache_misses` is the level to
 * which the kernel maps cache-misses and cache-references on this CPU.
 */
const char *generic_cache_level(const struct encoding *encoding, const char *of_cache_misses);

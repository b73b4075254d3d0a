/* libpfm4's names, with their masks and modifiers. See preset.h on threads. */
#pragma once

#include "event/encoding.h"
#include "util/error.h"

enum lookup pfm_resolve(const char *name, struct event *event, struct error *error);

/* The events of the cores, with each of their masks. */
void pfm_list(const struct lister *lister);

/* The name of the cores' table, or NULL if libpfm4 does not know this CPU. */
const char *pfm_core_name(void);

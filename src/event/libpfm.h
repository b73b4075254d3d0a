/* Resolves libpfm4's event names. Call it only on the main thread: see papi_presets.h. */
#pragma once

#include "event/event.h"

enum lookup libpfm_resolve(const char *name, struct event *event, struct error *error);

/* Lists the events of the core PMUs, once for each umask. */
void libpfm_list(const struct lister *lister);

/* Returns the name of libpfm4's table for the cores, or NULL if it does not know this CPU. */
const char *libpfm_core_name(void);

/* The kernel's tracepoints, such as sched:sched_switch, whose names and ids are in tracefs. */
#pragma once

#include "event/event.h"

/* Returns LOOKUP_UNKNOWN also if tracefs cannot be read. */
enum lookup tracepoint_resolve(const char *name, struct event *event, struct error *error);

/* Lists nothing if tracefs cannot be read. Fails only for a lack of descriptors or memory. */
bool tracepoint_list(const struct lister *lister, struct error *error);

/* Returns why tracefs cannot be read, with the fix, or NULL if it can. */
const char *tracepoint_obstacle(void);

/* Whether a name has the form SYSTEM:NAME. A SYSTEM in capitals is taken for one of libpfm4's. */
bool tracepoint_is_likely(const char *name);

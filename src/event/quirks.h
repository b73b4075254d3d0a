/* Events that the kernel would open, though they do not count what their names say. */
#pragma once

#include "event/resolve.h"

/* Why a counter cannot be believed on this CPU, or NULL. */
const char *quirks_find(const struct resolver *resolver, const struct encoding *encoding);

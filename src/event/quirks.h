/* Knows the events that the kernel would open although they do not count what their names say. */
#pragma once

#include "event/core_pmus.h"
#include "event/cpu_id.h"
#include "event/encoding.h"

/* Returns the reason why a counter would give a wrong count on this CPU, or NULL. */
const char *quirks_find(const struct core_pmus *cores, enum cpu_vendor vendor,
                        const struct encoding *encoding);

/* Events that the kernel would open, though they do not count what their names say. */
#pragma once

#include "event/core_pmus.h"
#include "event/cpu_vendor.h"
#include "event/encoding.h"

/* Why a counter cannot be believed on this CPU, or NULL. */
const char *quirks_find(const struct cores *cores, enum vendor vendor,
                        const struct encoding *encoding);

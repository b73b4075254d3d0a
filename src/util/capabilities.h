/* Capabilities. Each thread has its own, and a new thread starts with those of its parent. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

#include "util/error.h"

/* A set of capabilities has this bit for each. */
#define CAPABILITY_BIT(capability) (UINT64_C(1) << (capability))

/* Whether this thread has a capability, and in a namespace where that counts for the machine. */
bool capability_is_effective(int capability);

/* Sets all but these aside, to try what works without them. They can be taken up again. */
void capabilities_use(uint64_t capabilities);

/* Gives up all but these for good. No program that the thread might run can bring any back. */
bool capabilities_keep(uint64_t capabilities, struct error *error);

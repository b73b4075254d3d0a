/* Which capabilities an engine still needs once it counts. */
#pragma once

#include "collect/engine.h"

/* A set for capabilities_keep, which must follow: this may leave others set aside. */
uint64_t required_caps_find(const struct engine *engine, struct procfs *proc,
                            const struct run *run);

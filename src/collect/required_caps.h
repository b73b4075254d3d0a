/* Which capabilities an engine still needs once it counts. */
#pragma once

#include "collect/engine.h"

/* A set for privilege_keep, which must follow: this may leave others set aside. */
uint64_t needs_find(const struct engine *engine, struct procfs *proc, const struct run *run);

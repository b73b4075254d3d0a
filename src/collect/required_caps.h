/* Finds the capabilities that an engine still needs after it has started. */
#pragma once

#include "collect/engine.h"

/* Returns a set for capabilities_keep. Call that next: this changes the effective capabilities. */
uint64_t required_caps_find(const struct engine *engine, struct procfs *proc,
                            const struct run *run);

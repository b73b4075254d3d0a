/* The table of engines, and the choice of the one that a run uses. */
#pragma once

#include "collect/engine.h"

/* Chooses and starts an engine, and describes it and the events in `run`. See engine_stop. */
bool engine_select(struct engine *engine, const struct engine_request *request, struct procfs *proc,
                   struct run *run, struct error *error);

/* The name of each engine in turn, "auto" first. Returns NULL past the last. */
const char *engine_name(size_t index);

/* Samples one run of a command. Sampling slows a command down, so such a run is not timed. */
#pragma once

#include "app/compare/timed_run.h"
#include "data/profile_builder.h"

/*
 * Starts the workload that the launcher has forked, and adds its samples to `sum`, which is all
 * zeros before the first run.
 */
bool profiled_run(const struct run_meter *meter, struct launcher *launcher,
                  const struct profile_request *request, const char *program,
                  struct profile_builder *sum, struct error *error);

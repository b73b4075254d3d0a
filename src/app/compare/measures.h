/* Chooses what `pmctop compare` measures. */
#pragma once

#include "app/compare/timed_run.h"

/*
 * Adds the events of the gates and a few usual ones to those of -e, opens the meter, and lists the
 * measures in the benchmark. The meter is closed again after a failure.
 */
bool measures_choose(struct benchmark *benchmark, struct run_meter *meter, struct setup *setup,
                     const struct options *options, struct error *error);

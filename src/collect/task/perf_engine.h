/* The perf engine: groups of perf_event counters on each thread. */
#pragma once

#include "collect/engine.h"

extern const struct engine_ops perf_engine;

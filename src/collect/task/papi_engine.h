/* The papi engine: a PAPI event set attached to each thread. */
#pragma once

#include "collect/engine.h"

extern const struct engine_ops papi_engine;

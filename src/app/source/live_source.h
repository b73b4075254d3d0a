/* The source of snapshots that counts on this machine, with the sampler's thread. */
#pragma once

#include "app/source/snapshot_source.h"

/* Returns once the first interval has begun, or NULL on failure. */
struct snapshot_source *live_source_open(const struct sampler_options *options,
                                         struct error *error);

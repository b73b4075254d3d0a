/* The source of snapshots for --host, which reads the output of `ssh HOST pmctop record -`. */
#pragma once

#include "app/setup.h"
#include "app/source/snapshot_source.h"

/* Returns once the other machine has sent its run header, or NULL on failure. */
/* If it `reconnects`, a lost connection does not end the source. */
struct snapshot_source *ssh_source_open(const struct options *options, struct setup *setup,
                                        bool reconnects, struct error *error);

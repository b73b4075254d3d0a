/* The source of snapshots for --host, which reads the output of `ssh HOST pmctop record -`. */
#pragma once

#include "app/setup.h"
#include "app/source/snapshot_source.h"

/* Returns once the other machine has sent its run header, or NULL on failure. */
struct snapshot_source *ssh_source_open(const struct options *options, struct setup *setup,
                                        struct error *error);

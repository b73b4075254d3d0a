/* Tells the user once about each thing that a run cannot count. */
#pragma once

#include "app/setup.h"
#include "app/source/snapshot_source.h"

/*
 * Prints the warnings that are known at the start, or fails under --strict. The dashboard shows
 * warnings itself, so its warnings go only to the debug log.
 */
bool warnings_give_at_start(const struct options *options, const struct setup *setup,
                            const struct view *view, const struct snapshot_source *source,
                            struct error *error);

/* Passes to `print` each warning of the snapshot that is not yet in `*given`, and adds it there. */
void warnings_give_new(const struct run *run, const struct snapshot *snapshot, unsigned *given,
                       void (*print)(const char *format, ...));

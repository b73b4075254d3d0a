/* Sets up the view of a recording, whose events come from the file instead of this machine. */
#pragma once

#include "app/setup.h"
#include "app/source/snapshot_source.h"

/* Like view_init. The events of `setup`, and of the source's snapshots, become the view's. */
bool recording_view_init(struct view *view, enum medium medium, struct snapshot_source *source,
                         struct options *options, struct setup *setup, struct error *error);

/* Fails, and names the fix, unless a file has a profile, with `of_all` one of all that it counted.
 * Streams pass. */
bool recording_view_require_profiles(struct snapshot_source *source, bool of_all,
                                     struct error *error);

/* The error of recording_view_require_profiles. Returns false. */
bool recording_view_fail_without_profiles(const struct snapshot_source *source,
                                          struct error *error);

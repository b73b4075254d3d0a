/* Opening a recording, or another machine's stream, together with a view of it. */
#pragma once

#include "app/source/snapshot_source.h"
#include "app/setup.h"

/* `path` is not used with --host. The events of `setup` become those of the view. */
bool playback_open(struct feed *feed, struct view *view, enum medium medium, const char *path,
                   struct options *options, struct setup *setup, struct error *error);

/* Only opens a file, at the start of --from. */
bool playback_open_file(struct feed *feed, const char *path, const struct options *options,
                        struct error *error);

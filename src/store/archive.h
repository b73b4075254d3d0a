/* Puts an old recording aside, under the time of its start. */
#pragma once

#include "store/segments.h"

/* Renames all its files. `fd` is open on FILE, or -1 if there are only rotated ones. */
bool archive_recording(const struct segments *segments, int fd, struct error *error);

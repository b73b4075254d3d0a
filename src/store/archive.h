/* Renames an existing recording after the time of its start, for --if-exists archive. */
#pragma once

#include "store/segments.h"

/* Renames every segment. `fd` is open on FILE, or is -1 if there are only rotated segments. */
bool archive_recording(const struct segments *segments, int fd, struct error *error);

/* Writes a snapshot as bytes. They include all of its tasks, and so need no other snapshot. */
#pragma once

#include "data/snapshot.h"
#include "util/string_buffer.h"

/* Writes all but the snapshot's time. Returns false if the snapshot exceeds a limit. */
bool snapshot_serialize(struct buffer *out, const struct snapshot *snapshot);

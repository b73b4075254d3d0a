/* Serializes and compresses the snapshots of a run into the frames of a recording. */
#pragma once

#include "data/snapshot.h"
#include "store/run_header.h"

struct encoder;

/* Starts a run with a new random id. The id in `header` is ignored. */
struct encoder *encoder_new(const struct run_header *header);
void encoder_free(struct encoder *encoder);

/* Adds the run header of block 0, which a reader needs before the first snapshot. */
void encoder_start(struct encoder *encoder, int64_t time, struct buffer *out);

/*
 * Adds a snapshot. One that exceeds the format's limits loses its profile. If that does not help,
 * it is left out, and will read as missing.
 */
void encoder_add(struct encoder *encoder, const struct snapshot *snapshot, struct buffer *out);

/* Adds the last snapshot again in a new block, so that a new file can begin with it. */
void encoder_repeat(struct encoder *encoder, struct buffer *out);

/* Adds a heartbeat, which shows the reader of a stream that the sender is still alive. */
void encoder_heartbeat(const struct encoder *encoder, int64_t time, struct buffer *out);

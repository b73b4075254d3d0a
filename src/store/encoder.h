/* Turns a run's snapshots into the frames of a recording. */
#pragma once

#include "data/snapshot.h"
#include "store/run_header.h"

struct encoder;

/* It starts a run of its own, whatever the origin's id. NULL without memory. */
struct encoder *encoder_new(const struct run_header *header);
void encoder_free(struct encoder *encoder);

/* These add frames. Without memory, `out` has failed. */

/* What a reader needs to know before the first snapshot. */
void encoder_start(struct encoder *encoder, int64_t time, struct buffer *out);

/* A snapshot past the format's limits is left out, and a reader finds that one is missing. */
void encoder_add(struct encoder *encoder, const struct snapshot *snapshot, struct buffer *out);

/* The last snapshot again, in frames that need none before them: for the start of a new file. */
void encoder_repeat(struct encoder *encoder, struct buffer *out);

void encoder_beat(const struct encoder *encoder, int64_t time, struct buffer *out);

/* Turns the frames of a recording back into origins and snapshots. */
#pragma once

#include <zstd.h>

#include "store/frame.h"
#include "store/run_header.h"
#include "store/snapshot_format.h"

/* All zeros is one that has seen no frame. */
struct decoder {
    const struct event_set *events; /* that the snapshots are to have; NULL for the recorded ones */
    bool knows_run;
    struct run_header recorded;
    struct run_header selected; /* with those events */
    struct run all;             /* only its events: those of the runs that it has met */

    bool knows_block;
    uint32_t block;
    size_t header_size; /* of that block, in the file */
    struct buffer dictionary;
    struct buffer content;
    struct unpacker unpacker;
    ZSTD_DCtx *zstd;
};

enum decoded { DECODED, DECODED_NONSENSE, DECODED_NO_MEMORY, DECODED_TOO_LARGE };

/* Whether it has the origin of this frame's block. */
bool decoder_knows(const struct decoder *decoder, const struct frame *frame);

enum decoded decoder_take_header(struct decoder *decoder, const struct frame *frame);

/* It must know the frame's block. */
enum decoded decoder_take_snapshot(struct decoder *decoder, const struct frame *frame,
                                   struct snapshot **snapshot);

void decoder_select(struct decoder *decoder, const struct event_set *events);
void decoder_free(struct decoder *decoder);

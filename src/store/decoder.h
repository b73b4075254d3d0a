/* Turns the frames of a recording back into origins and samples. */
#pragma once

#include <zstd.h>

#include "store/frame.h"
#include "store/run_header.h"
#include "store/snapshot_format.h"

/* All zeros is one that has seen no frame. */
struct decoder {
    const struct event_set *events; /* that the samples are to have; NULL for the recorded ones */
    bool knows_run;
    struct origin recorded;
    struct origin selected; /* with those events */
    struct run all;         /* only its events: those of the runs that it has met */

    bool knows_block;
    uint32_t block;
    size_t origin_size; /* of that block, in the file */
    struct buffer dictionary;
    struct buffer content;
    struct unpacker unpacker;
    ZSTD_DCtx *zstd;
};

enum decoded { DECODED, DECODED_NONSENSE, DECODED_NO_MEMORY, DECODED_TOO_LARGE };

/* Whether it has the origin of this frame's block. */
bool decoder_knows(const struct decoder *decoder, const struct frame *frame);

enum decoded decoder_take_origin(struct decoder *decoder, const struct frame *frame);

/* It must know the frame's block. */
enum decoded decoder_take_sample(struct decoder *decoder, const struct frame *frame,
                                 struct sample **sample);

void decoder_select(struct decoder *decoder, const struct event_set *events);
void decoder_free(struct decoder *decoder);

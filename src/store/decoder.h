/* Decompresses and parses the frames of a recording, which give run headers and snapshots. */
#pragma once

#include <zstd.h>

#include "store/frame.h"
#include "store/run_header.h"
#include "store/snapshot_parser.h"
#include "util/error.h"

struct decoder {
    /* The caller may set these two. */
    const struct snapshot *totals; /* in a new run, these tasks keep their ids if still alive */
    struct run all_events;         /* the events of each new run are merged into this list */

    /* The caller may read these three. */
    bool has_run;               /* a valid run header has been read */
    struct run_header recorded; /* the last valid run header */
    struct run_header selected; /* the same header, with the selected events */

    const struct event_set *events;
    bool has_block;
    uint32_t block;
    size_t header_size;       /* the compressed size of the block's run header */
    struct buffer dictionary; /* the content of the block's run header */
    struct buffer content;    /* of the last snapshot */
    struct snapshot_parser parser;
    ZSTD_DCtx *zstd;
};

struct decoder *decoder_new(void);
void decoder_free(struct decoder *decoder);

/* Returns false if the frame holds no valid run header. */
bool decoder_read_header(struct decoder *decoder, const struct frame *frame);

/* Whether the decoder has read the run header of this frame's block. */
bool decoder_has_header_for(const struct decoder *decoder, const struct frame *frame);

/*
 * Sets `*snapshot` to NULL if the frame is not valid, or if its run header has not been read.
 * Fails only if the snapshot would take too much memory.
 */
bool decoder_read_snapshot(struct decoder *decoder, const struct frame *frame,
                           struct snapshot **snapshot, struct error *error);

/* Gives later snapshots these events, or with NULL the recorded events. */
void decoder_select(struct decoder *decoder, const struct event_set *events);

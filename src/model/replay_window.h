/*
 * The part of a recording that a model holds: the snapshots around the one that is shown, all of
 * one run. So its memory, and the time to go elsewhere, do not depend on the recording's length.
 */
#pragma once

#include "model/model.h"
#include "store/reader.h"

/* Set the first four fields, and zero the rest. */
struct replay_window {
    struct reader *reader;
    struct model *model;
    struct run_header *header; /* gets that of the run that is in the model */
    int64_t reach;             /* before and after */

    struct period extent;  /* of the whole recording */
    bool earlier;          /* it has snapshots before the ring's */
    enum progress reading; /* how it goes on after those; READ_DONE if it does */
    struct file_position next_run;
    uint64_t low;       /* below this number, too little of the past is at hand */
    struct error error; /* after which nothing more is read */
};

/*
 * These return the number that the snapshot has in the ring, where all may have been replaced; or 0
 * if the ring is empty. They stop at either end of the recording.
 */

/* `number` may be one before the ring's oldest, or one after its newest. */
uint64_t replay_window_go(struct replay_window *window, uint64_t number);

/* To the first snapshot that ended then or later. */
uint64_t replay_window_go_to_time(struct replay_window *window, int64_t time);

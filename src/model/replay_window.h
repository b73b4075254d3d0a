/*
 * The part of a recording that is in memory during a replay: the snapshots of one run around the
 * one that is shown. So neither the memory nor the time for a jump depends on the length of the
 * recording.
 */
#pragma once

#include "model/model.h"
#include "store/reader.h"

/* Set the first four fields, and zero the rest. */
struct replay_window {
    struct reader *reader;
    struct model *model;
    struct run_header *header; /* is set to the header of the run that the model holds */
    int64_t reach;             /* the time to hold before, and after, the snapshot that is shown */

    struct period extent;     /* of the whole recording */
    bool earlier;             /* the recording has snapshots before those in the ring */
    enum read_status reading; /* the result of the last read; READ_DONE if more snapshots follow */
    struct file_position next_run;
    uint64_t low;       /* going to a snapshot below this number reloads the window */
    struct error error; /* once this is set, nothing more is read */
};

/*
 * Both functions move the window, which may replace the whole ring. They return the wanted
 * snapshot's new number, or 0 if the ring is empty. They stop at either end of the recording.
 */

/* `number` may be one before the ring's oldest, or one after its newest. */
uint64_t replay_window_go(struct replay_window *window, uint64_t number);

/* Goes to the first snapshot that ended at `time` or later. */
uint64_t replay_window_go_to_time(struct replay_window *window, int64_t time);

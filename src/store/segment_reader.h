/* The frames of a recording in order, through all its segments, or as a stream brings them. */
#pragma once

#include "store/frame_scanner.h"
#include "store/segments.h"

struct reel {
    struct segments segments;
    struct tape tape;
    uint32_t segment; /* the one on the tape */
    int64_t offset;   /* where to look next */
    int64_t covered;  /* the end of the last intact frame */
    uint64_t junk;    /* bytes that reel_next found to be in no intact frame */
    bool waiting;     /* reel_next found nothing, but more is expected */
    bool searching;   /* and is there already */
};

/* Close it after a failure too. */
bool reel_open(struct reel *reel, const char *path, struct error *error);

/* Takes over the descriptor, which is one file or a stream. */
void reel_open_descriptor(struct reel *reel, int fd, bool stream);
void reel_close(struct reel *reel);

/* Moves past the next frame, which began at reel_start_of it. */
enum search reel_next(struct reel *reel, struct frame *frame, struct error *error);

static inline int64_t reel_start_of(const struct reel *reel, const struct frame *frame)
{
    return reel->offset - (int64_t)frame_size(frame);
}

/* The rest is for files. */

/* Moves to the start of the frame before. */
enum search reel_previous(struct reel *reel, struct frame *frame, struct error *error);

/* If that segment has been deleted, it moves to the start of the next. */
bool reel_go(struct reel *reel, uint32_t segment, int64_t offset, struct error *error);
bool reel_go_to_end(struct reel *reel, struct error *error);

/* Moves to a little before the first frame of that time. */
bool reel_go_near(struct reel *reel, int64_t time, struct error *error);

/* Moves on, within the segment, to a little before the last frame of the run that it is in. */
bool reel_leap_over_run(struct reel *reel, uint64_t run, struct error *error);
